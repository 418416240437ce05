import { graphql } from "@/gql";
import type { DispatchReason, ExplanationFragment } from "@/gql/graphql";
import { clockTime, count } from "@/lib/format";

graphql(`fragment Explanation on DispatchExplanation { reason offerAt shippersConsidered shipper { name } }`);

const REASONS: Record<DispatchReason, (who: string) => string> = {
  NEAREST_FREE: (who) => `${who} was the nearest free shipper.`,
  LEAST_DELAY: (who) => `${who} left the open orders with the least delay.`,
  ALREADY_GOING_THERE: (who) => `${who} was already going to this kitchen.`,
  ASSIGNED_BY_HAND: (who) => `A dispatcher chose ${who}.`,
  FOOD_NOT_READY: (who) => `Held back, as ${who} would only wait at the counter.`,
  SHIPPER_FINISHING: (who) => `Held for ${who}, who is finishing other work.`,
  NO_SHIPPER_AVAILABLE: () => "The shippers within reach are busy, or have passed it up.",
  NO_SHIPPER_IN_REACH: () => "No shipper nearby is online and sharing a location.",
  NOT_PLANNED_YET: () => "Waiting for the next round of dispatch.",
  NEEDS_NO_SHIPPER: () => "",
};

/** Why an order went to its shipper, or why it is still waiting. */
export const explain = ({ reason, shipper, offerAt, shippersConsidered: weighed }: ExplanationFragment) =>
  [
    REASONS[reason](shipper?.name ?? "its shipper"),
    offerAt && `The offer goes out at ${clockTime(offerAt)}.`,
    weighed && `Dispatch weighed ${count(weighed, "shipper")}.`,
  ]
    .filter(Boolean)
    .join(" ");
