import { useEffect, useState } from "react";
import { useConnection } from "@/api/Connection";
import { graphql } from "@/gql";
import type { FixInput } from "@/gql/graphql";
import { SECOND } from "@/lib/format";

const Report = graphql(
  `mutation ReportLocations($inputs: [FixInput!]!) { reportLocations(inputs: $inputs) }`,
);

const REPORT_EVERY = 4 * SECOND;
/** As many as one request takes: about an hour of a dead zone. */
const MOST_UNSENT = 1000;

/** Reports the phone's location while `wanted`. What could not be sent goes with the next report. */
export function useLocationSharing(wanted: boolean) {
  const { api, clock } = useConnection();
  const [state, setState] = useState<{ isSharing?: boolean; problem?: string }>({});
  useEffect(() => {
    if (!wanted) return;
    let here: GeolocationCoordinates | undefined;
    let [unsent, isSending] = [[] as FixInput[], false];

    const report = async () => {
      // A phone at rest gives no new fix, but one in the background gives none even when it moves.
      if (here && !document.hidden) unsent = [...unsent, fixOf(here, clock.now())].slice(-MOST_UNSENT);
      if (isSending || unsent.length === 0) return;
      const inputs = unsent;
      isSending = true;
      const reply = await api.request(Report, { inputs }).catch(() => null);
      isSending = false;
      if (reply?.reportLocations) unsent = unsent.filter((fix) => !inputs.includes(fix));
    };
    const watch = navigator.geolocation.watchPosition(
      ({ coords }) => {
        const isFirst = !here;
        here = coords;
        if (!isFirst) return;
        setState({ isSharing: true });
        report();
      },
      (error) => {
        here = undefined;
        setState({ problem: explain(error) });
      },
      { enableHighAccuracy: true },
    );
    const timer = setInterval(report, REPORT_EVERY);
    return () => {
      navigator.geolocation.clearWatch(watch);
      clearInterval(timer);
      setState({});
    };
  }, [api, clock, wanted]);
  return state;
}

const fixOf = (
  { latitude, longitude, accuracy, speed, heading }: GeolocationCoordinates,
  now: number,
): FixInput => ({
  lat: latitude,
  lng: longitude,
  time: new Date(now).toISOString(),
  accuracyMeters: accuracy,
  speedKmh: speed === null ? null : speed * 3.6,
  heading,
});

function explain({ code, PERMISSION_DENIED }: GeolocationPositionError) {
  if (!isSecureContext)
    return "A browser shares its location only over HTTPS, so no offers will come. Tell your admin.";
  return code === PERMISSION_DENIED
    ? "Offers need your location. Allow it for this site in the browser's settings, then reload."
    : "The phone cannot find its location just now, so no offers will come.";
}
