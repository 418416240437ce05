import "./chart.css";
import { type ReactNode, useMemo } from "react";
import type { Tone } from "./tone";

const compact = new Intl.NumberFormat(undefined, { notation: "compact" });

/** The next round number whose half is round too. */
function ceiling(values: number[]) {
  const most = values.reduce((a, b) => Math.max(a, b), 2);
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
}

type Common = { label: string; tone: Tone };

const Frame = ({
  label,
  tone,
  top,
  ticks,
  children,
}: Common & { top: number; ticks: string[]; children: ReactNode }) => (
  <div className="chart" role="img" aria-label={label} data-tone={tone}>
    <div className="scale">
      <span>{compact.format(top)}</span>
      <span>{compact.format(top / 2)}</span>
      <span>0</span>
    </div>
    <div className="plot">{children}</div>
    <div className="ticks">
      {[...new Set(ticks)].map((tick) => (
        <span key={tick}>{tick}</span>
      ))}
    </div>
  </div>
);

export type Bar = { key: string; name: string; value: number; text: string };

export function Bars({ bars, ...common }: Common & { bars: Bar[] }) {
  const top = ceiling(bars.map((bar) => bar.value));
  const ticks = [0, bars.length >> 1, -1].map((place) => bars.at(place)?.name ?? "");
  return (
    <Frame {...common} top={top} ticks={ticks}>
      {bars.map(({ key, name, value, text }) => (
        <div key={key} className="slot" title={`${name}: ${text}`}>
          <div className="bar" style={{ height: `${(100 * Math.max(value, 0)) / top}%` }} />
        </div>
      ))}
    </Frame>
  );
}

/** `x` runs from 0 to 1. A point that is `apart` is not joined to the one before. */
export type Reading = { x: number; value: number; apart: boolean };

export function Line({
  readings,
  cursor,
  ticks,
  ...common
}: Common & { readings: Reading[]; cursor: number; ticks: string[] }) {
  const [top, path] = useMemo(() => {
    const top = ceiling(readings.map((reading) => reading.value));
    const step = ({ x, value, apart }: Reading) =>
      `${apart ? "M" : "L"}${x.toFixed(4)} ${(1 - value / top).toFixed(3)}`;
    return [top, readings.map(step).join("")] as const;
  }, [readings]);
  return (
    <Frame {...common} top={top} ticks={ticks}>
      <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
        <path d={path} />
      </svg>
      <div className="cursor" style={{ left: `${100 * cursor}%` }} />
    </Frame>
  );
}
