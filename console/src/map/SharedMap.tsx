import type { Map as MapLibre } from "maplibre-gl";
import { createContext, type ReactNode, use, useEffect, useState } from "react";
import { createPortal } from "react-dom";
import { MapContext, MapView, useMap } from "./MapView";

const Shared = createContext<MapLibre | null>(null);

/** A panel beside a map, on which anything in the panel can draw through `OnMap`. */
export function BesideMap({ label, children }: { label: string; children: ReactNode }) {
  const [map, setMap] = useState<MapLibre | null>(null);
  return (
    <div className="split">
      <div className="side">
        <Shared value={map}>{children}</Shared>
      </div>
      <MapView label={label}>
        <Announce to={setMap} />
      </MapView>
    </div>
  );
}

function Announce({ to }: { to: (map: MapLibre) => void }) {
  const map = useMap();
  useEffect(() => to(map), [to, map]);
  return null;
}

export function OnMap({ children }: { children: ReactNode }) {
  const map = use(Shared);
  return map && <MapContext value={map}>{createPortal(children, map.getContainer())}</MapContext>;
}
