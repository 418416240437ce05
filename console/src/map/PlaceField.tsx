import type { Feature } from "geojson";
import { LocateFixed } from "lucide-react";
import { useState } from "react";
import { Action } from "@/ui/Button";
import { Field } from "@/ui/Field";
import { Features } from "./Features";
import { type Point, spot } from "./features";
import { Frame, MapView, Pick } from "./MapView";

type Props = {
  label: string;
  value: Point | null;
  onChange: (point: Point | null) => void;
  /** Something known nearby, to find one's way by. */
  landmark?: { at: Point; feature: Feature };
};

const spell = (point: Point | null) => (point ? `${point.lat.toFixed(5)}, ${point.lng.toFixed(5)}` : "");
const COORDINATES = String.raw`\s*(-?\d+(?:\.\d+)?)\s*[,; ]\s*(-?\d+(?:\.\d+)?)\s*`;

function parse(text: string): Point | null {
  const [, lat, lng] = text.match(`^${COORDINATES}$`)?.map(Number) ?? [];
  return lat !== undefined && lng !== undefined && Math.abs(lat) <= 85 && Math.abs(lng) <= 180
    ? { lat, lng }
    : null;
}

const locate = () =>
  new Promise<Point>((resolve, reject) =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve({ lat: coords.latitude, lng: coords.longitude }),
      () => reject(new Error("this device did not give its location; pick the place on the map")),
      { enableHighAccuracy: true, timeout: 15_000 },
    ),
  );

/** A place, given by a click on the map, by the device's own location, or as typed coordinates. */
export function PlaceField({ label, value, onChange, landmark }: Props) {
  const [text, setText] = useState(spell(value));
  const [framing, setFraming] = useState(text);
  const pick = (point: Point) => {
    setText(spell(point));
    onChange(point);
  };
  const pickOwn = async () => {
    const point = await locate();
    pick(point);
    setFraming(spell(point));
  };
  // With nothing to find one's way by, a click on the map would be a guess.
  const hasMap = !!(landmark || value);
  return (
    <>
      {hasMap && (
        <MapView label={label} inset>
          <Features of={[landmark?.feature, value && spot(value, { tone: "good" })].filter((it) => !!it)} />
          <Frame subject={framing} points={[landmark?.at, value].filter((it) => !!it)} />
          <Pick onPick={pick} />
        </MapView>
      )}
      <Field
        label={label}
        hint={hasMap ? "Click the map, or paste latitude and longitude." : "Paste latitude and longitude."}
        placeholder="52.37022, 4.89517"
        required
        pattern={COORDINATES}
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          setFraming(target.value);
          onChange(parse(target.value));
        }}
      />
      <Action icon={LocateFixed} run={pickOwn}>
        Use my location
      </Action>
    </>
  );
}
