import "./kitchen.css";
import { ChefHat, Pause, Play } from "lucide-react";
import { useState } from "react";
import { useChange, useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import type { KitchenFragment } from "@/gql/graphql";
import { SECOND } from "@/lib/format";
import { useWakeLock } from "@/lib/wakeLock";
import { useViewer } from "@/session/viewer";
import { Badge } from "@/ui/Badge";
import { Action } from "@/ui/Button";
import { Choice } from "@/ui/Field";
import { Empty, Loaded } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { useRestaurants } from "../restaurants";
import { Board } from "./Board";
import { Menu } from "./Menu";
import { useTickets } from "./tickets";

graphql(`
  fragment Kitchen on Restaurant {
    id name currency isOpen pauses preparationMinutes
    sections { name dishes { ...Dish } }
  }
`);
const Read = graphql(`query Kitchen($id: ID!) { restaurant(id: $id) { ...Kitchen } }`);
const PauseIt = graphql(`mutation PauseRestaurant($id: ID!) { pauseRestaurant(id: $id) { id } }`);
const ResumeIt = graphql(`mutation ResumeRestaurant($id: ID!) { resumeRestaurant(id: $id) { id } }`);

export default function Kitchen() {
  const { role, party } = useViewer();
  return <div className="page">{role === "RESTAURANT" ? <OneKitchen id={party} /> : <AnyKitchen />}</div>;
}

function AnyKitchen() {
  const [chosen, choose] = useState<string>();
  return (
    <Loaded from={useRestaurants()}>
      {(restaurants) => {
        const id = chosen ?? restaurants[0]?.id;
        if (!id) {
          return (
            <Empty icon={ChefHat} title="No restaurants yet">
              Add one on the Admin screen.
            </Empty>
          );
        }
        return (
          <>
            <div className="row">
              <Choice
                label="Restaurant"
                value={id}
                options={restaurants.map(({ id, name }) => [id, name])}
                onChange={(event) => choose(event.target.value)}
              />
            </div>
            <OneKitchen key={id} id={id} />
          </>
        );
      }}
    </Loaded>
  );
}

function OneKitchen({ id }: { id: string }) {
  const tickets = useTickets(id);
  useWakeLock(true);
  return (
    <Loaded from={useRead(Read, { id }, { every: 20 * SECOND })}>
      {({ restaurant }) =>
        restaurant ? (
          <>
            <Heading kitchen={restaurant} />
            <Tabs
              label="Kitchen"
              tabs={[
                { path: "/", name: "Orders", view: <Board tickets={tickets} kitchen={restaurant} /> },
                { path: "/menu", name: "Menu", view: <Menu kitchen={restaurant} /> },
              ]}
            />
          </>
        ) : (
          <Empty icon={ChefHat} title="This sign-in is for no restaurant">
            Ask your admin for a new link.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Heading({ kitchen: { id, name, isOpen, pauses } }: { kitchen: KitchenFragment }) {
  const change = useChange();
  const isPaused = pauses.includes("BY_HAND");
  return (
    <header className="row wrap">
      <h1>{name}</h1>
      {pauses.length > 0 ? (
        <Badge tone="warning">{isPaused ? "Paused" : "Paused until you catch up"}</Badge>
      ) : (
        <Badge tone={isOpen ? "good" : "neutral"}>{isOpen ? "Taking orders" : "Closed"}</Badge>
      )}
      <span className="grow" />
      <Action
        icon={isPaused ? Play : Pause}
        run={() => (isPaused ? change(ResumeIt, { id }) : change(PauseIt, { id }))}
      >
        {isPaused ? "Resume" : "Pause"}
      </Action>
    </header>
  );
}
