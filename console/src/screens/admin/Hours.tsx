import { useState } from "react";
import type { OpeningHoursInput, Weekday } from "@/gql/graphql";
import { words } from "@/lib/format";
import { Check, Field } from "@/ui/Field";
import type { Values } from "@/ui/Form";

const WEEK: Weekday[] = ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"];
const OPENING = /^(\d{1,2})(?:[:.](\d\d))?\s*[-–]\s*(\d{1,2})(?:[:.](\d\d))?$/;

export function readHours(values: Values): OpeningHoursInput[] | null {
  if (values.flag("always")) return null;
  const time = (hour = "", minute = "00") => `${hour.padStart(2, "0").replace("24", "00")}:${minute}`;
  return WEEK.flatMap((day) =>
    values
      .text(day)
      .split(/\s*[,;]\s*/)
      .filter(Boolean)
      .map((text) => {
        const parts = text.match(OPENING);
        if (!parts) throw new Error(`${words(day)}: write hours as 11:30-14:00, 18:00-22:00`);
        return { day, opens: time(parts[1], parts[2]), closes: time(parts[3], parts[4]) };
      }),
  );
}

export function Hours({ hours }: { hours?: OpeningHoursInput[] | null }) {
  const [isAlways, setAlways] = useState(!hours);
  const spell = (day: Weekday) =>
    hours?.flatMap((opening) => (opening.day === day ? `${opening.opens}-${opening.closes}` : [])).join(", ");
  return (
    <>
      <Check name="always" checked={isAlways} onChange={(event) => setAlways(event.target.checked)}>
        Always open
      </Check>
      {!isAlways && (
        <>
          <p className="muted small">On a 24-hour clock, such as 11:30-14:00, 18:00-22:00.</p>
          <div className="columns">
            {WEEK.map((day) => (
              <Field key={day} label={words(day)} name={day} defaultValue={spell(day)} placeholder="Closed" />
            ))}
          </div>
        </>
      )}
    </>
  );
}
