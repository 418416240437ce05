/** The reply of `POST /api/trace`, which is that of `waybill trace --json` with the positions. */

import type { Api } from "@/api/client";
import type { Point } from "@/map/features";
import { type Fuel, inOrder, type Journey, spanOf } from "./journey";

type Of = { vehicle: string | null };
type Found = Of & { started_at: string; ended_at: string };

export type Trace = {
  vehicles: Of[];
  positions: (Of & { time: string; place: Point; speed_kmh: number | null; fuel: Fuel | null })[];
  trips: (Found & { distance_m: number; top_speed_kmh: number })[];
  stops: Found[];
  gaps: Found[];
  alerts: (Found & { kind: string; top_speed_kmh: number | null; fuel: Fuel | null })[];
  skipped: { count: number; first: string[] };
  notes: string[];
};

const MAX_FILE_BYTES = 16 << 20;

export async function traceFile(api: Api, file: File, hints: Record<string, string>) {
  if (file.size > MAX_FILE_BYTES)
    throw new Error("the file is over 16 MiB; use waybill trace, which has no limit");
  const given = Object.entries(hints).filter(([, value]) => value);
  const reply = await api.post<Trace | { detail: string }>(`/api/trace?${new URLSearchParams(given)}`, file);
  if (!("detail" in reply)) return reply;
  // The server's advice is for the command line, and this form has a field for it.
  throw new Error(reply.detail.replace(/pass --date-order.*/, "choose how dates are written"));
}

export function journeyOf(trace: Trace, vehicle: string | null): Journey {
  const own = <Item extends Of>(items: Item[]) => items.filter((item) => item.vehicle === vehicle);
  const span = (found: Found) => spanOf(found.started_at, found.ended_at);
  const samples = own(trace.positions).map(({ time, place, speed_kmh, fuel }) => ({
    ...place,
    time: Date.parse(time),
    speedKmh: speed_kmh,
    fuel,
  }));
  const during = ({ start, end }: ReturnType<typeof span>) =>
    samples.filter(({ time }) => time >= start && time <= (end ?? time));
  return {
    samples,
    episodes: inOrder([
      ...own(trace.trips).map((trip) => ({
        kind: "trip" as const,
        ...span(trip),
        meters: trip.distance_m,
        topSpeedKmh: trip.top_speed_kmh,
        route: during(span(trip)),
      })),
      ...own(trace.stops).map((stop) => ({ kind: "stop" as const, ...span(stop) })),
      ...own(trace.gaps).map((gap) => ({ kind: "gap" as const, ...span(gap) })),
      ...own(trace.alerts).map((alert) => ({
        kind: "alert" as const,
        ...span(alert),
        name: alert.kind,
        topSpeedKmh: alert.top_speed_kmh,
        fuel: alert.fuel,
      })),
    ]),
  };
}
