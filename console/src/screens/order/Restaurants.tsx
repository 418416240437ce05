import { ChevronRight, Store } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import { dateAndTime, money, SECOND } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Field } from "@/ui/Field";
import { Empty, Loaded } from "@/ui/States";
import { StatusBadge } from "../orders";
import { useRestaurants } from "../restaurants";

const OwnOrders = graphql(`
  query OwnOrders { orders(first: 3) { nodes { id status placedAt restaurant { name } } } }
`);

const TONES = ["good", "warning", "info", "danger"];
const MOST_SHOWN = 50;

export function Restaurants() {
  const orders = useRead(OwnOrders, {}, { every: 10 * SECOND }).data?.orders.nodes ?? [];
  const [search, setSearch] = useState("");
  return (
    <>
      <h1>What would you like to eat?</h1>
      {orders.length > 0 && (
        <ul className="card flush list" aria-label="Your latest orders">
          {orders.map(({ id, status, placedAt, restaurant }) => (
            <li key={id}>
              <Link href={`/placed/${id}`} className="entry">
                <span className="stack tight grow">
                  <strong className="clip">Your order from {restaurant.name}</strong>
                  <span className="muted small">{dateAndTime(placedAt)}</span>
                </span>
                <StatusBadge status={status} />
              </Link>
            </li>
          ))}
        </ul>
      )}
      <Field
        label="Find a restaurant"
        placeholder="Find a restaurant"
        hideLabel
        type="search"
        onChange={(event) => setSearch(event.target.value)}
      />
      <Loaded from={useRestaurants()}>
        {(all) => {
          const found = all.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
          if (found.length === 0)
            return <Empty icon={Store} title={search ? "None by that name" : "No restaurants yet"} />;
          found.sort((a, b) => Number(b.takesOrders) - Number(a.takesOrders));
          return (
            <ul className="card flush list" aria-label="Restaurants">
              {found
                .slice(0, MOST_SHOWN)
                .map(({ id, name, takesOrders, isOpen, preparationMinutes, baseFee }) => (
                  <li key={id}>
                    <Link href={`/from/${id}`} className="entry">
                      <span className="initial" data-tone={TONES[name.length % TONES.length]} aria-hidden>
                        {[...name][0]}
                      </span>
                      <span className="stack tight grow">
                        <strong>{name}</strong>
                        <span className="muted small">
                          Cooks in {preparationMinutes} min
                          {Number(baseFee.amount) > 0 && ` · delivery from ${money(baseFee)}`}
                        </span>
                      </span>
                      {takesOrders ? (
                        <ChevronRight className="muted" />
                      ) : (
                        <Badge>{isOpen ? "Paused" : "Closed"}</Badge>
                      )}
                    </Link>
                  </li>
                ))}
            </ul>
          );
        }}
      </Loaded>
    </>
  );
}
