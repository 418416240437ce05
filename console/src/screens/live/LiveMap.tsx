import { useMemo } from "react";
import { useLocation } from "wouter";
import type { OpenOrderFragment, RosterQuery } from "@/gql/graphql";
import { ticket } from "@/lib/format";
import { Features } from "@/map/Features";
import { door, hop, kitchen, moved } from "@/map/features";
import { Frame, MapView } from "@/map/MapView";
import { Traffic } from "@/map/Traffic";
import type { Tone } from "@/ui/tone";
import { STAGES } from "../orders";
import { useRestaurants } from "../restaurants";

type Props = {
  orders: OpenOrderFragment[];
  online: RosterQuery["page"]["nodes"];
  selected?: OpenOrderFragment;
};

const LEGEND: [Tone, string][] = [
  ["good", "Free"],
  ["warning", "Fetching"],
  ["info", "Delivering"],
];
/** Past this many orders, the lines from kitchens to doors would hide the map. */
const MOST_LINES = 60;
/** The first view shows this much around the kitchens, where their customers are. */
const CATCHMENT_METERS = 1300;

export function LiveMap({ orders, online, selected }: Props) {
  const [restaurants, [, navigate]] = [useRestaurants().data, useLocation()];
  const kitchens = useMemo(
    () => restaurants?.map(({ location, name }) => kitchen(location, { label: name })) ?? [],
    [restaurants],
  );
  const doors = useMemo(
    () =>
      (selected ? [selected] : orders).flatMap(({ id, status, concerns, restaurant, dropoff }, _, shown) => {
        if (!dropoff) return [];
        const tone = concerns.length > 0 ? "danger" : STAGES[status].tone;
        const mark = door(dropoff.location, { id, tone, ...(selected && { label: ticket(id) }) });
        return shown.length > MOST_LINES
          ? mark
          : [hop([restaurant.location, dropoff.location], { tone }), mark];
      }),
    [orders, selected],
  );
  const looks = useMemo(() => {
    const all = new Map<string, { tone: Tone; label: string }>();
    for (const { vehicleId, name } of online) all.set(vehicleId, { tone: "good", label: name });
    for (const { shipper, status } of orders) {
      if (!shipper || all.get(shipper.vehicleId)?.tone === "info") continue;
      all.set(shipper.vehicleId, { tone: status === "PICKED_UP" ? "info" : "warning", label: shipper.name });
    }
    return (vehicleId: string) => all.get(vehicleId);
  }, [orders, online]);
  const town = useMemo(
    () =>
      restaurants?.flatMap(({ location }) =>
        [1, -1].map((way) => moved(location, way * CATCHMENT_METERS, way * CATCHMENT_METERS)),
      ),
    [restaurants],
  );
  const trip = selected?.dropoff && [selected.restaurant.location, selected.dropoff.location];
  return (
    <MapView label="Map of shippers, kitchens and open orders">
      <Features of={doors} onSelect={(id) => navigate(`/orders/${id}`)} />
      <Features of={kitchens} />
      <Frame subject={selected?.id ?? "town"} points={trip ?? town ?? []} />
      <Traffic looks={looks}>
        {LEGEND.map(([tone, name]) => (
          <span key={name} className="row">
            <span className="dot" data-tone={tone} /> {name}
          </span>
        ))}
      </Traffic>
    </MapView>
  );
}
