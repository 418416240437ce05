import { Pencil, Plus, Store } from "lucide-react";
import { usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import { Badge } from "@/ui/Badge";
import { Opens } from "@/ui/Dialog";
import { Empty } from "@/ui/States";
import { Listing } from "@/ui/Table";
import { Deactivation, useDeactivated } from "./Deactivation";
import { Intro } from "./Intro";
import { RestaurantForm } from "./RestaurantForm";
import { SignInLink } from "./SignInLink";

const Read = graphql(`
  query AdminRestaurants($after: String) {
    page: restaurants(after: $after) { nodes { isOpen takesOrders ...Terms } pageInfo { ...PageInfo } }
  }
`);

export function Restaurants() {
  const [pages, deactivated] = [usePages(Read, {}), useDeactivated()];
  return (
    <>
      <Intro text="Open a restaurant's sign-in link on its tablet. Menus are edited on the Kitchen screen.">
        <Opens
          look="primary"
          icon={Plus}
          dialog={(close) => <RestaurantForm near={pages.data?.at(-1)} onClose={close} />}
        >
          Add a restaurant
        </Opens>
      </Intro>
      <Listing
        label="Restaurants"
        from={pages}
        keyOf={({ id }) => id}
        empty={
          <Empty icon={Store} title="No restaurants yet">
            Add one, give it a dish, and it can take its first order.
          </Empty>
        }
        columns={[
          { name: "Name", cell: ({ name }) => <strong>{name}</strong> },
          {
            name: "State",
            cell: ({ id, isOpen, takesOrders }) => {
              if (deactivated.has(id)) return <Badge tone="danger">Deactivated</Badge>;
              return takesOrders ? (
                <Badge tone="good">Taking orders</Badge>
              ) : (
                <Badge>{isOpen ? "Paused" : "Closed"}</Badge>
              );
            },
          },
          { name: "Region", cell: ({ region }) => region },
          { name: "Currency", cell: ({ currency }) => currency },
        ]}
        actions={(it) => (
          <>
            <SignInLink holder="RESTAURANT" id={it.id} name={it.name} />
            <Opens
              look="quiet"
              icon={Pencil}
              label={`Edit ${it.name}`}
              dialog={(close) => <RestaurantForm terms={it} onClose={close} />}
            />
            <Deactivation id={it.id} name={it.name} isDeactivated={deactivated.has(it.id)} />
          </>
        )}
      />
    </>
  );
}
