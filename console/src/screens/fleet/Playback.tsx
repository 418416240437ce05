import { Pause, Play } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { clockTime, MINUTE, SECOND } from "@/lib/format";
import { metersBetween } from "@/map/features";
import { Button } from "@/ui/Button";
import { Line } from "@/ui/Chart";
import { fuelText, type Sample, speedText } from "./journey";

type Props = {
  samples: Sample[];
  span: [start: number, end: number];
  time: number;
  here: Sample;
  seek: (time: number) => void;
  timeZone: string;
};

/** However long a journey is, it plays in this time. */
const PLAYS_IN = 45 * SECOND;
const FRAME = 40;
/** A chart's line is broken where nothing was heard for this long. */
const SILENCE = 10 * MINUTE;

export function Playback({ samples, span: [start, end], time, here, seek, timeZone }: Props) {
  const [isPlaying, setPlaying] = useState(false);
  const length = Math.max(end - start, 1);
  const step = useEffectEvent(() =>
    time < end ? seek(time + (length * FRAME) / PLAYS_IN) : setPlaying(false),
  );
  useEffect(() => {
    if (!isPlaying) return;
    const timer = setInterval(() => step(), FRAME);
    return () => clearInterval(timer);
  }, [isPlaying]);

  const [speeds, fuels] = useMemo(() => {
    const readings = (read: (sample: Sample, before?: Sample) => number | null | undefined) =>
      samples
        .flatMap((sample, place) => {
          const value = read(sample, samples[place - 1]);
          return typeof value === "number" ? { time: sample.time, value } : [];
        })
        .map(({ time, value }, place, all) => ({
          x: (time - start) / length,
          value,
          apart: time - (all[place - 1]?.time ?? Number.NEGATIVE_INFINITY) > SILENCE,
        }));
    return [readings(speedOf), readings(({ fuel }) => fuel?.litres ?? fuel?.percent)];
  }, [samples, start, length]);

  const chart = {
    cursor: (time - start) / length,
    ticks: [start, start + length / 2, end].map((at) => clockTime(at, timeZone)),
  };
  const toggle = () => {
    if (time >= end) seek(start);
    setPlaying(!isPlaying);
  };
  return (
    <div className="stack playback">
      <div className="row">
        <Button
          look="primary"
          icon={isPlaying ? Pause : Play}
          label={isPlaying ? "Pause" : "Play"}
          onClick={toggle}
        />
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={clockTime(time, timeZone)}
          max={1000}
          value={1000 * chart.cursor}
          onChange={(event) => seek(start + (length * event.target.valueAsNumber) / 1000)}
        />
        <strong className="figures">{clockTime(time, timeZone)}</strong>
      </div>
      <h3>
        Speed{" "}
        <span className="muted">
          · {typeof here.speedKmh === "number" ? speedText(here.speedKmh) : "km/h"}
        </span>
      </h3>
      <Line label="Speed over time" tone="good" readings={speeds} {...chart} />
      {fuels.length > 0 && (
        <>
          <h3>Fuel {here.fuel && <span className="muted">· {fuelText(here.fuel)}</span>}</h3>
          <Line label="Fuel over time" tone="warning" readings={fuels} {...chart} />
        </>
      )}
    </div>
  );
}

/** Many phones and files give no speed, and the positions then tell it. */
function speedOf(sample: Sample, before?: Sample) {
  const took = before && (sample.time - before.time) / SECOND;
  return sample.speedKmh ?? (before && took ? (3.6 * metersBetween(before, sample)) / took : null);
}
