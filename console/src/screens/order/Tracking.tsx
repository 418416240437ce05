import { PackageSearch } from "lucide-react";
import type { ReactNode } from "react";
import { useChange, useFeed, useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import type { TrackedFragment } from "@/gql/graphql";
import { money, SECOND, ticket } from "@/lib/format";
import { Ask } from "@/ui/Dialog";
import { Facts } from "@/ui/Figures";
import { Empty, Loaded } from "@/ui/States";
import { canCancel, Items, isFinal } from "../orders";
import { TrackingLink } from "../TrackingLink";
import { Progress } from "./Progress";
import { TrackingMap } from "./TrackingMap";

graphql(`
  fragment Tracked on Order {
    id status eta endedAt pin cancelCause
    items { ...Item }
    total { ...Money }
    payment { method }
    restaurant { name location { ...Point } }
    shipper { name }
    dropoff { address location { ...Point } }
    timeline { status remark }
  }
`);
const Read = graphql(`query Tracked($id: ID!) { order(id: $id) { ...Tracked } }`);
const Changes = graphql(`subscription Changes($id: ID!) { orderStatus(orderId: $id) { version } }`);
const Cancel = graphql(`mutation CancelOwn($id: ID!) { cancelOrder(id: $id) { id } }`);

type Props = {
  id: string;
  lead: ReactNode /** The customer's own view, and not a link's. */;
  isOwn?: boolean;
};

export function Tracking({ id, ...props }: Props) {
  // Changes are pushed. The ETA also drifts between them.
  const read = useRead(
    Read,
    { id },
    { every: (data) => !(data?.order && isFinal(data.order.status)) && 20 * SECOND },
  );
  useFeed(Changes, { id }, () => read.refetch());
  return (
    <Loaded from={read}>
      {({ order }) =>
        order ? <Order order={order} {...props} /> : <Empty icon={PackageSearch} title="No such order" />
      }
    </Loaded>
  );
}

function Order({ order, lead, isOwn }: Omit<Props, "id"> & { order: TrackedFragment }) {
  const change = useChange();
  const { id, status, restaurant, pin } = order;
  const isOpen = !isFinal(status);
  return (
    <div className="stack tracking">
      <header className="row">
        {lead}
        <strong className="grow clip">{restaurant.name}</strong>
        <span className="muted">{ticket(id)}</span>
      </header>
      <Progress order={order} />
      {isOpen && <TrackingMap order={order} />}
      {isOpen && pin && (
        <p className="card row">
          <span className="grow muted">Tell the shipper this PIN</span>
          <output className="pin" aria-label="PIN">
            {pin}
          </output>
        </p>
      )}
      <div className="card stack">
        <Items items={order.items} />
        <Facts
          of={{
            Shipper: order.shipper?.name,
            Address: order.dropoff?.address,
            [isOpen && order.payment?.method === "CASH" ? "Cash at the door" : "Total"]: money(order.total),
          }}
        />
      </div>
      {isOwn && isOpen && (
        <div className="columns">
          <TrackingLink orderId={id} />
          {canCancel(status) && (
            <Ask
              button={{ children: "Cancel the order" }}
              title="Cancel this order?"
              submit="Yes, cancel it"
              look="danger"
              onSubmit={() => change(Cancel, { id })}
            />
          )}
        </div>
      )}
    </div>
  );
}
