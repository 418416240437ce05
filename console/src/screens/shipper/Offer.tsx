import "./offer.css";
import { useChange, useNow } from "@/api/hooks";
import { graphql } from "@/gql";
import type { OfferFragment } from "@/gql/graphql";
import { count, distance, duration, money, SECOND } from "@/lib/format";
import { metersBetween, type Point } from "@/map/features";
import { Action } from "@/ui/Button";
import { Facts } from "@/ui/Figures";

graphql(`
  fragment Offer on Offer {
    id expiresAt
    restaurant { name location { ...Point } }
    orders { id readyAt distanceMeters cashToCollect { ...Money } }
  }
`);
const Accept = graphql(`
  mutation Accept($orderId: ID!, $offerId: ID!) { acceptOffer(orderId: $orderId, offerId: $offerId) { id } }
`);
const Decline = graphql(`
  mutation Decline($orderId: ID!, $offerId: ID!) { declineOffer(orderId: $orderId, offerId: $offerId) }
`);

const OFFER_SECONDS = 20;

export function Offer({ offer, from }: { offer: OfferFragment; from?: Point | null }) {
  const [change, now] = [useChange(), useNow(100)];
  const { restaurant, orders } = offer;
  const left = Math.min((Date.parse(offer.expiresAt) - now) / SECOND, OFFER_SECONDS);
  if (left <= 0 || !orders[0]) return null;
  const answer = { orderId: orders[0].id, offerId: offer.id };
  const wait = Math.max(...orders.map((order) => Date.parse(order.readyAt))) - now;
  return (
    <section className="card stack offer" aria-label="Offer">
      <header className="row">
        <div className="grow" role="alert">
          <p className="muted small">New offer · {count(orders.length, "order")}</p>
          <h2>{restaurant.name}</h2>
        </div>
        <svg viewBox="0 0 52 52" role="timer" aria-label={`${Math.ceil(left)} seconds left`}>
          <circle cx={26} cy={26} r={23} />
          <circle
            cx={26}
            cy={26}
            r={23}
            pathLength={OFFER_SECONDS}
            strokeDasharray={`${left} ${OFFER_SECONDS}`}
          />
          <text x={26} y={32}>
            {Math.ceil(left)}
          </text>
        </svg>
      </header>
      <Facts
        of={{
          "To the kitchen": from && distance(metersBetween(from, restaurant.location)),
          "Then to the door": orders.map((order) => distance(order.distanceMeters)).join(", "),
          "Food ready": wait > 0 ? `in ${duration(wait)}` : "now",
          "Cash to collect": orders
            .flatMap(({ cashToCollect: cash }) => (cash ? money(cash) : []))
            .join(" + "),
        }}
      />
      <div className="row">
        <Action large run={() => change(Decline, answer)}>
          Decline
        </Action>
        <Action large look="primary" className="grow" run={() => change(Accept, answer)}>
          Accept
        </Action>
      </div>
    </section>
  );
}
