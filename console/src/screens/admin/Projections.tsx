import { Layers } from "lucide-react";
import { useChange, useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import { count, number, percent, SECOND, words } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Action } from "@/ui/Button";
import { Empty } from "@/ui/States";
import { Listing } from "@/ui/Table";
import { Intro } from "./Intro";

const Read = graphql(`query Projections { projections { name lag parkedStreams rebuildProgress } }`);
const Retry = graphql(
  `mutation RetryParked($name: String!) { retryParkedStreams(projection: $name) { name } }`,
);

/** A busy node is always a few events behind. */
const USUAL_LAG = 1000;

export function Projections() {
  const [change, read] = [useChange(), useRead(Read, {}, { every: 2 * SECOND })];
  return (
    <>
      <Intro text="Lists and reports are views, built from the event log. This is how far each is behind it." />
      <Listing
        label="Projections"
        from={{ data: read.data?.projections, error: read.error, refetch: read.refetch }}
        keyOf={({ name }) => name}
        empty={<Empty icon={Layers} title="No projections" />}
        columns={[
          { name: "View", cell: ({ name }) => <strong>{words(name)}</strong> },
          {
            name: "State",
            cell: ({ lag, parkedStreams: parked, rebuildProgress: rebuilt }) => {
              if (parked.length > 0)
                return <Badge tone="danger">{count(parked.length, "stream")} parked</Badge>;
              if (typeof rebuilt === "number")
                return <Badge tone="info">Rebuilding, {percent(rebuilt)}</Badge>;
              return lag > USUAL_LAG ? (
                <Badge tone="warning">Behind</Badge>
              ) : (
                <Badge tone="good">Keeping up</Badge>
              );
            },
          },
          { name: "Events behind", right: true, cell: ({ lag }) => number(lag) },
        ]}
        actions={({ name, parkedStreams }) =>
          parkedStreams.length > 0 && <Action run={() => change(Retry, { name })}>Retry</Action>
        }
      />
    </>
  );
}
