import { useMemo } from "react";
import { usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import { area, band, circle, pointsOf } from "@/map/features";

const Waypoints = graphql(`
  query Waypoints($after: String) {
    page: waypoints(first: 500, after: $after) { nodes { id name geoJson radiusMeters } pageInfo { ...PageInfo } }
  }
`);
const Corridors = graphql(`
  query Corridors($after: String) {
    page: corridors(first: 500, after: $after) { nodes { id name geoJson halfWidthMeters } pageInfo { ...PageInfo } }
  }
`);

/** The tenant's waypoints and corridors, and how they are drawn. */
export function usePlaces() {
  const waypoints = usePages(Waypoints, {}, { all: true });
  const corridors = usePages(Corridors, {}, { all: true });
  const features = useMemo(
    () => [
      ...(corridors.data ?? []).map(({ name, geoJson, halfWidthMeters }) =>
        band(pointsOf(geoJson), 2 * halfWidthMeters, { tone: "info", label: name }),
      ),
      ...(waypoints.data ?? []).map(({ name, geoJson, radiusMeters }) => {
        const [centre] = pointsOf(geoJson);
        return area(centre && radiusMeters ? circle(centre, radiusMeters) : geoJson, {
          tone: "info",
          label: name,
        });
      }),
    ],
    [waypoints.data, corridors.data],
  );
  return { waypoints, corridors, features };
}
