import "./insights.css";
import { useState } from "react";
import { addDays, dayOf } from "@/lib/days";
import { Button } from "@/ui/Button";
import { Field } from "@/ui/Field";
import { Loaded } from "@/ui/States";
import { useZone } from "../timeZone";
import type { Range } from "./measures";
import { Report } from "./Report";

const PRESETS = { Today: 1, "7 days": 7, "30 days": 30 };

export default function Insights() {
  return (
    <div className="page insights">
      <Loaded from={useZone()}>
        {({ now, fleetSettings }) => <ForRange today={dayOf(Date.parse(now), fleetSettings.timeZone)} />}
      </Loaded>
    </div>
  );
}

function ForRange({ today }: { today: string }) {
  const [range, setRange] = useState<Range>({ from: today, to: today });
  return (
    <>
      <header className="row wrap">
        <h1 className="grow">Insights</h1>
        <div className="row">
          {Object.entries(PRESETS).map(([name, days]) => {
            const from = addDays(today, 1 - days);
            return (
              <Button
                key={name}
                aria-pressed={range.from === from && range.to === today}
                onClick={() => setRange({ from, to: today })}
              >
                {name}
              </Button>
            );
          })}
        </div>
        <div className="row">
          {(["from", "to"] as const).map((end) => (
            <Field
              key={end}
              label={end === "from" ? "First day" : "Last day"}
              hideLabel
              type="date"
              value={range[end]}
              onChange={({ target }) => target.value && setRange({ ...range, [end]: target.value })}
            />
          ))}
        </div>
      </header>
      <Report range={range} />
    </>
  );
}
