import { BookOpen, Pencil, Plus, Trash2 } from "lucide-react";
import { useChange } from "@/api/hooks";
import { graphql } from "@/gql";
import type { DishFragment, KitchenFragment } from "@/gql/graphql";
import { money } from "@/lib/format";
import { Action } from "@/ui/Button";
import { Ask, Opens } from "@/ui/Dialog";
import { Empty } from "@/ui/States";
import { DishForm } from "./DishForm";

const SetSoldOut = graphql(`
  mutation SetSoldOut($restaurantId: ID!, $dishId: ID!, $optionId: ID, $soldOut: Boolean!) {
    setSoldOut(restaurantId: $restaurantId, dishId: $dishId, optionId: $optionId, soldOut: $soldOut) { id }
  }
`);
const RemoveDish = graphql(`
  mutation RemoveDish($restaurantId: ID!, $dishId: ID!) {
    removeDish(restaurantId: $restaurantId, dishId: $dishId) { id }
  }
`);

export const Menu = ({ kitchen }: { kitchen: KitchenFragment }) => (
  <>
    <div className="row wrap">
      <p className="intro muted">Changes reach customers at once. Orders already placed keep their prices.</p>
      <Opens look="primary" icon={Plus} dialog={(close) => <DishForm kitchen={kitchen} onClose={close} />}>
        Add a dish
      </Opens>
    </div>
    {kitchen.sections.map(({ name, dishes }) => (
      <section key={name} className="stack">
        <h2>{name ?? "Dishes"}</h2>
        <ul className="card flush list">
          {dishes.map((dish) => (
            <MenuLine key={dish.id} kitchen={kitchen} dish={dish} />
          ))}
        </ul>
      </section>
    ))}
    {kitchen.sections.length === 0 && (
      <Empty icon={BookOpen} title="The menu is empty">
        Add a dish, and customers can order it.
      </Empty>
    )}
  </>
);

function MenuLine({ kitchen, dish }: { kitchen: KitchenFragment; dish: DishFragment }) {
  const change = useChange();
  const ids = { restaurantId: kitchen.id, dishId: dish.id };
  const options = dish.optionGroups.flatMap((group) => group.options);
  return (
    <li>
      <div className="entry">
        <div className="stack tight grow">
          <strong className={dish.soldOut ? "muted" : undefined}>{dish.name}</strong>
          <span className="muted small">
            {[money(dish.price), dish.description].filter(Boolean).join(" · ")}
          </span>
        </div>
        <div className="row">
          <Action
            aria-pressed={dish.soldOut}
            run={() => change(SetSoldOut, { ...ids, soldOut: !dish.soldOut })}
          >
            {dish.soldOut ? "Sold out" : "Mark sold out"}
          </Action>
          <Opens
            look="quiet"
            icon={Pencil}
            label={`Edit ${dish.name}`}
            dialog={(close) => <DishForm kitchen={kitchen} dish={dish} onClose={close} />}
          />
          <Ask
            button={{ look: "quiet", icon: Trash2, label: `Remove ${dish.name}` }}
            title={`Remove ${dish.name}?`}
            submit="Remove"
            look="danger"
            onSubmit={() => change(RemoveDish, ids)}
          />
        </div>
      </div>
      {options.length > 0 && (
        <div className="entry row wrap small sub">
          <span className="muted">Tap an option that has sold out:</span>
          {options.map(({ id, name, soldOut }) => (
            <Action
              key={id}
              aria-pressed={soldOut}
              run={() => change(SetSoldOut, { ...ids, optionId: id, soldOut: !soldOut })}
            >
              {soldOut ? <s>{name}</s> : name}
            </Action>
          ))}
        </div>
      )}
    </li>
  );
}
