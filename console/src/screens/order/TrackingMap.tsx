import { useState } from "react";
import { useFeed } from "@/api/hooks";
import { graphql } from "@/gql";
import type { TrackedFragment } from "@/gql/graphql";
import { Features } from "@/map/Features";
import { door, hop, kitchen, metersBetween, type Point } from "@/map/features";
import { Frame, MapView } from "@/map/MapView";
import { Mover } from "@/map/Mover";

const Whereabouts = graphql(
  `subscription Whereabouts($id: ID!) { shipperLocation(orderId: $id) { lat lng } }`,
);

/** A link does not say where the door is, so its view widens by this much as the shipper rides on. */
const WIDEN_EVERY_METERS = 300;

export function TrackingMap({ order: { id, restaurant, dropoff, shipper } }: { order: TrackedFragment }) {
  const [rider, setRider] = useState<Point>();
  useFeed(Whereabouts, { id }, (data) => setRider(data.shipperLocation));
  const [from, to] = [restaurant.location, dropoff?.location];
  const ridden = rider && !to ? Math.floor(metersBetween(from, rider) / WIDEN_EVERY_METERS) : 0;
  const way = to ? [hop([from, to]), door(to, { tone: "good", label: "You" })] : [];
  return (
    <MapView label="Map of the delivery" inset>
      <Features of={[...way, kitchen(from, { label: restaurant.name })]} />
      <Frame subject={`${!rider} ${ridden}`} points={[from, to, rider].filter((point) => !!point)} />
      {rider && <Mover at={rider} label={shipper?.name} />}
    </MapView>
  );
}
