import type { ShiftFragment } from "@/gql/graphql";
import { Features } from "@/map/Features";
import { door, hop, kitchen } from "@/map/features";
import { Frame, MapView } from "@/map/MapView";
import { Mover } from "@/map/Mover";

export function ShiftMap({ shift: { location, offer, stops } }: { shift: ShiftFragment }) {
  const ahead = (stops ?? []).flatMap(({ kind, location, order }) => {
    if (!location) return [];
    const mark =
      kind === "PICKUP"
        ? kitchen(location, { label: order.restaurant.name })
        : door(location, { tone: "info" });
    return { at: location, mark };
  });
  if (offer) ahead.push({ at: offer.restaurant.location, mark: kitchen(offer.restaurant.location) });
  const way = [location, ...ahead.map(({ at }) => at)].filter((point) => !!point);
  return (
    <MapView label="Map of your stops" inset>
      <Features of={[hop(way, { tone: "info" }), ...ahead.map(({ mark }) => mark)]} />
      <Frame subject={JSON.stringify(ahead.length > 0 ? [!location, ahead] : location)} points={way} />
      {location && <Mover at={location} label="You" />}
    </MapView>
  );
}
