/** Calendar days, as `2026-03-14`, in a tenant's time zone and not the browser's. */

import { DAY } from "./format";

/** What a wall clock there shows, read as if it were UTC. Swedish writes dates as ISO 8601 does. */
const wallClock = (at: number, timeZone: string) =>
  Date.parse(`${new Date(at).toLocaleString("sv", { timeZone }).replace(" ", "T")}Z`);

const dateOf = (utc: number) => new Date(utc).toISOString().slice(0, 10);

export const dayOf = (at: number, timeZone: string) => dateOf(wallClock(at, timeZone));
export const addDays = (day: string, days: number) => dateOf(Date.parse(day) + days * DAY);

export function startOf(day: string, timeZone: string) {
  const midnight = Date.parse(day);
  // Near a change of the clocks, the offset before it and the one after it give different instants.
  const guesses = [midnight - DAY, midnight + DAY].map(
    (near) => midnight - (wallClock(near, timeZone) - near),
  );
  return Math.min(...guesses.filter((guess) => dayOf(guess, timeZone) >= day));
}

export const shortDay = (day: string) =>
  new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
