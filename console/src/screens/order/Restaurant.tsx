import { BookOpen, Plus, Store } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "wouter";
import { useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import type { DishFragment, ShopFragment } from "@/gql/graphql";
import { count, MINUTE, money } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Back, Button } from "@/ui/Button";
import { Empty, Loaded, Notice } from "@/ui/States";
import { useBasket } from "./basket";
import { Checkout } from "./Checkout";
import { Options } from "./Options";

graphql(`
  fragment Shop on Restaurant {
    id name takesOrders takesCash
    location { ...Point }
    sections { name dishes { ...Dish } }
  }
`);
const Read = graphql(`query Shop($id: ID!) { restaurant(id: $id) { ...Shop } }`);

export function Restaurant({ id, isDemo }: { id: string; isDemo: boolean }) {
  return (
    <Loaded from={useRead(Read, { id }, { every: MINUTE })}>
      {({ restaurant }) =>
        restaurant ? (
          <Menu shop={restaurant} isDemo={isDemo} />
        ) : (
          <Empty icon={Store} title="No such restaurant" />
        )
      }
    </Loaded>
  );
}

function Menu({ shop, isDemo }: { shop: ShopFragment; isDemo: boolean }) {
  const dishes = shop.sections.flatMap((section) => section.dishes);
  const basket = useBasket(shop.id, dishes);
  const [search, setSearch] = useSearchParams();
  const [choosing, setChoosing] = useState<DishFragment>();
  const add = (dish: DishFragment, optionIds: string[]) =>
    basket.add({ dishId: dish.id, optionIds, quantity: 1 });
  if (search.has("basket") && basket.count() > 0) return <Checkout {...{ shop, dishes, basket, isDemo }} />;
  return (
    <>
      <header className="row">
        <Back label="All restaurants" />
        <h1 className="grow">{shop.name}</h1>
      </header>
      {!shop.takesOrders && <Notice tone="warning">This restaurant is not taking orders right now.</Notice>}
      {dishes.length === 0 && <Empty icon={BookOpen} title="Nothing on the menu yet" />}
      {shop.sections.map(({ name, dishes }) => (
        <section key={name} className="stack">
          {name && <h2>{name}</h2>}
          <ul className="card flush list">
            {dishes.map((dish) => (
              <li key={dish.id}>
                <button
                  type="button"
                  className="entry"
                  disabled={dish.soldOut}
                  onClick={() => {
                    setSearch({}, { replace: true });
                    if (dish.optionGroups.length > 0) setChoosing(dish);
                    else add(dish, []);
                  }}
                >
                  <span className="stack tight grow">
                    <strong>{dish.name}</strong>
                    {dish.description && <span className="muted small">{dish.description}</span>}
                    <span>{money(dish.price)}</span>
                  </span>
                  {basket.count(dish.id) > 0 && <Badge tone="good">{basket.count(dish.id)} in basket</Badge>}
                  {dish.soldOut ? (
                    <Badge>Sold out</Badge>
                  ) : (
                    <span className="button square">
                      <Plus aria-label="Add" role="img" />
                    </span>
                  )}
                </button>
              </li>
            ))}
          </ul>
        </section>
      ))}
      {basket.count() > 0 && (
        <Button large look="primary" className="basket-bar" onClick={() => setSearch({ basket: "open" })}>
          <span>View basket</span> <span>{count(basket.count(), "item")}</span>
        </Button>
      )}
      {choosing && (
        <Options dish={choosing} onAdd={(ids) => add(choosing, ids)} onClose={() => setChoosing(undefined)} />
      )}
    </>
  );
}
