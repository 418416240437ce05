import { Bike } from "lucide-react";
import { useState } from "react";
import { useChange, usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import type { DispatchedFragment } from "@/gql/graphql";
import { count, distance, ticket } from "@/lib/format";
import { metersBetween } from "@/map/features";
import { FormDialog } from "@/ui/Dialog";
import { Check, Field } from "@/ui/Field";
import { Empty, Loaded } from "@/ui/States";

const Candidates = graphql(`
  query Candidates($after: String) {
    page: shippers(online: true, first: 500, after: $after) {
      nodes { id name location { lat lng } orders { id } }
      pageInfo { ...PageInfo }
    }
  }
`);
const AssignTo = graphql(
  `mutation Assign($id: ID!, $to: ID!) { assignOrder(id: $id, shipperId: $to) { id } }`,
);
const TransferTo = graphql(
  `mutation Transfer($id: ID!, $to: ID!) { transferOrder(id: $id, shipperId: $to) { id } }`,
);

const MOST_SHOWN = 8;

export function Assign({ order, onClose }: { order: DispatchedFragment; onClose: () => void }) {
  const [change, candidates] = [useChange(), usePages(Candidates, {}, { all: true })];
  const [search, setSearch] = useState("");
  const { id, status, restaurant } = order;
  const nearest = (candidates.data ?? [])
    .filter(
      ({ id, name }) => id !== order.shipper?.id && name.toLowerCase().includes(search.trim().toLowerCase()),
    )
    .map((it) => ({
      ...it,
      away: it.location ? metersBetween(it.location, restaurant.location) : Number.MAX_VALUE,
    }))
    .sort((a, b) => a.away - b.away)
    .slice(0, MOST_SHOWN);
  return (
    <FormDialog
      title={`Who takes ${ticket(id)}?`}
      submit="Give them the order"
      disabled={nearest.length === 0}
      onClose={onClose}
      onSubmit={(values) => {
        const input = { id, to: values.text("shipper") };
        return status === "PICKED_UP" ? change(TransferTo, input) : change(AssignTo, input);
      }}
    >
      <Field
        label="Find a shipper"
        hint="The nearest to the kitchen come first."
        type="search"
        onChange={(event) => setSearch(event.target.value)}
      />
      <Loaded from={candidates}>
        {() => (
          <fieldset aria-label="Shippers">
            {nearest.map(({ id, name, orders, location, away }) => (
              <Check key={id} type="radio" name="shipper" value={id} required>
                <span className="grow clip">{name}</span>
                <span className="muted small">
                  {orders?.length ? count(orders.length, "order") : "Free"} ·{" "}
                  {location ? distance(away) : "no location"}
                </span>
              </Check>
            ))}
            {nearest.length === 0 && (
              <Empty icon={Bike} title={search ? "Nobody online by that name" : "Nobody else is online"} />
            )}
          </fieldset>
        )}
      </Loaded>
    </FormDialog>
  );
}
