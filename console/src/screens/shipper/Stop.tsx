import { Navigation, Phone } from "lucide-react";
import { useChange } from "@/api/hooks";
import { graphql } from "@/gql";
import type { StopFragment } from "@/gql/graphql";
import { money, ticket } from "@/lib/format";
import { Action } from "@/ui/Button";
import { Ask } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Notice } from "@/ui/States";
import { toast } from "@/ui/Toasts";
import { Items, StatusBadge } from "../orders";

graphql(`
  fragment Stop on ShipperStop {
    kind
    location { ...Point }
    order {
      id status note proofRequired
      items { ...Item }
      total { ...Money }
      payment { method }
      restaurant { name }
      dropoff { address }
      contact { name phone }
    }
  }
`);
const PickUp = graphql(`mutation PickUp($id: ID!) { pickUpOrder(id: $id) { id } }`);
const HandBack = graphql(
  `mutation HandBack($id: ID!, $reason: String) { handBackOrder(id: $id, reason: $reason) }`,
);
const Deliver = graphql(`
  mutation Deliver($id: ID!, $pin: String, $note: String) { deliverOrder(id: $id, pin: $pin, note: $note) { id } }
`);

type Props = { order: StopFragment["order"]; look?: "primary" };

export function Stop({ stop: { kind, location, order }, isNext }: { stop: StopFragment; isNext: boolean }) {
  const isPickup = kind === "PICKUP";
  const Details = isPickup ? Pickup : Dropoff;
  const title = `${isPickup ? "Pick up" : "Deliver"} ${ticket(order.id)}`;
  return (
    <section className="card stack" aria-label={title}>
      <header className="row">
        <div className="grow">
          <p className="muted small">{title}</p>
          <h2>{isPickup ? order.restaurant.name : order.dropoff?.address}</h2>
        </div>
        {isPickup && <StatusBadge status={order.status} />}
        {location && (
          <a className="button square" href={directions(location.lat, location.lng)} aria-label="Directions">
            <Navigation />
          </a>
        )}
      </header>
      <Details order={order} look={isNext ? "primary" : undefined} />
    </section>
  );
}

/** Opens the phone's own map app. An iPhone knows no `geo:` links. */
const directions = (lat: number, lng: number) =>
  /iPhone|iPad/.test(navigator.userAgent) ? `maps:?daddr=${lat},${lng}` : `geo:${lat},${lng}?q=${lat},${lng}`;

function Pickup({ order: { id, items }, look }: Props) {
  const change = useChange();
  return (
    <>
      <Items items={items} />
      <div className="row">
        <Ask
          button={{ children: "Hand back", large: true }}
          title="Hand this order back?"
          submit="Hand it back"
          onSubmit={(values) => change(HandBack, { id, reason: values.optional("reason") })}
        >
          <Field label="Reason" name="reason" hint="It goes to another shipper." />
        </Ask>
        <Action large look={look} className="grow" run={() => change(PickUp, { id })}>
          Picked up
        </Action>
      </div>
    </>
  );
}

function Dropoff({ order: { id, status, contact, note, payment, total, proofRequired }, look }: Props) {
  const change = useChange();
  if (status !== "PICKED_UP") return null;
  const cash = payment?.method === "CASH" && <Notice tone="info">Collect {money(total)} in cash.</Notice>;
  return (
    <>
      {(contact?.name || contact?.phone) && (
        <p className="row">
          <span className="grow">{contact.name}</span>
          {contact.phone && (
            <a className="button" href={`tel:${contact.phone.replace(/[^\d+]/g, "")}`}>
              <Phone /> Call
            </a>
          )}
        </p>
      )}
      {note && <Notice tone="warning">{note}</Notice>}
      {cash}
      <Ask
        button={{ children: "Deliver", large: true, look }}
        title={`Deliver ${ticket(id)}`}
        submit="Delivered"
        onSubmit={async (values) => {
          await change(Deliver, { id, pin: values.optional("pin"), note: values.optional("note") });
          toast(`${ticket(id)} is delivered`);
        }}
      >
        {cash}
        <p className="muted">
          {proofRequired ? "Give one of these as proof." : "Proof is optional for this order."}
        </p>
        <Field label="Customer's PIN" name="pin" inputMode="numeric" autoComplete="off" />
        <Field label="Or where you left it" name="note" />
      </Ask>
    </>
  );
}
