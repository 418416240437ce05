import { graphql } from "@/gql";
import type { StagesFragment } from "@/gql/graphql";
import { number } from "@/lib/format";

graphql(`
  fragment Stages on Measures {
    confirmation { ...Durations }
    assignment { ...Durations }
    preparation { ...Durations }
    pickupWait { ...Durations }
    transit { ...Durations }
  }
`);

const STAGES = [
  ["confirmation", "Kitchen answers", "neutral"],
  ["assignment", "Shipper found", "neutral"],
  ["preparation", "Cooking", "warning"],
  ["pickupWait", "On the counter", "good"],
  ["transit", "On the way", "info"],
] as const;

const minutes = (seconds: number) => number(seconds / 60, 1);

export function Stages({ of }: { of: StagesFragment }) {
  const longest = Math.max(1, ...STAGES.map(([stage]) => of[stage]?.p90Seconds ?? 0));
  const width = (seconds = 0) => ({ width: `${(100 * seconds) / longest}%` });
  return (
    <ul className="stages grow">
      {STAGES.map(([stage, name, tone]) => {
        const took = of[stage];
        return (
          <li key={stage}>
            <span>{name}</span>
            <span className="track" data-tone={tone}>
              <span style={width(took?.p90Seconds)} />
              <span style={width(took?.medianSeconds)} />
            </span>
            <span className="figures">
              {took ? <strong>{minutes(took.medianSeconds)} min</strong> : "–"}
              {took && <span className="muted"> · {minutes(took.p90Seconds)}</span>}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
