import { skipToken, useQuery } from "@tanstack/react-query";
import { FileUp } from "lucide-react";
import { useMemo, useState } from "react";
import { useApi } from "@/api/Connection";
import { count, sentence } from "@/lib/format";
import { newKey } from "@/lib/keys";
import { Choice, TimeZone } from "@/ui/Field";
import { Empty, Loaded, Notice } from "@/ui/States";
import { JourneyView } from "./JourneyView";
import { journeyOf, type Trace, traceFile } from "./trace";

export function GpsFile({ timeZone }: { timeZone: string }) {
  const api = useApi();
  const [dropped, setDropped] = useState<{ file: File; key: string }>();
  const [hints, setHints] = useState({ timeZone, profile: "vehicle", dateOrder: "" });
  const traced = useQuery({
    queryKey: ["trace", dropped?.key, hints],
    queryFn: dropped ? () => traceFile(api, dropped.file, hints) : skipToken,
    staleTime: "static",
    gcTime: 0,
  });
  const hint = (name: keyof typeof hints) => (event: { target: { value: string } }) =>
    setHints({ ...hints, [name]: event.target.value });
  return (
    <>
      <div className="dropzone">
        <Empty icon={FileUp} title={dropped?.file.name ?? "Drop a GPS file here"}>
          {!dropped && "CSV, GPX, NMEA or GeoJSON. It is read, and not stored."}
        </Empty>
        <input
          type="file"
          aria-label="GPS file"
          onChange={({ target }) => {
            const file = target.files?.[0];
            if (file) setDropped({ file, key: newKey() });
            // So that the same file, corrected, can be dropped again.
            target.value = "";
          }}
        />
      </div>
      {dropped && (
        <>
          <details open={traced.isError}>
            <summary className="muted small">How to read it</summary>
            <div className="columns">
              <Choice
                label="Recorded by"
                options={[
                  ["vehicle", "A vehicle"],
                  ["courier", "A courier's phone"],
                ]}
                onChange={hint("profile")}
              />
              <Choice
                label="Dates"
                options={[
                  ["", "As the file shows"],
                  ["day-first", "Day first"],
                  ["month-first", "Month first"],
                ]}
                onChange={hint("dateOrder")}
              />
              <TimeZone label="Time zone" defaultValue={timeZone} onChange={hint("timeZone")} />
            </div>
          </details>
          <Loaded from={traced}>
            {(trace) => <Traced key={traced.dataUpdatedAt} trace={trace} timeZone={hints.timeZone} />}
          </Loaded>
        </>
      )}
    </>
  );
}

function Traced({ trace, timeZone }: { trace: Trace; timeZone: string }) {
  const [place, setPlace] = useState(0);
  const { vehicles, skipped, notes } = trace;
  const journey = useMemo(() => journeyOf(trace, trace.vehicles[place]?.vehicle ?? null), [trace, place]);
  const remarks = [
    ...notes.map((note) => sentence(note.replace(/ \(--.*\)$/, "."))),
    ...(skipped.count > 0 ? [`${count(skipped.count, "row")} skipped:`, ...skipped.first] : []),
  ];
  return (
    <>
      {remarks.length > 0 && <Notice tone="warning">{remarks.join("\n")}</Notice>}
      {vehicles.length > 1 && (
        <Choice
          label="Vehicle"
          options={vehicles.map(({ vehicle }, place) => [`${place}`, vehicle ?? "Unnamed"])}
          onChange={(event) => setPlace(Number(event.target.value))}
        />
      )}
      <JourneyView key={place} journey={journey} timeZone={timeZone} />
    </>
  );
}
