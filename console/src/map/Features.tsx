import type { Feature } from "geojson";
import type { GeoJSONSource } from "maplibre-gl";
import { useEffect, useEffectEvent, useId } from "react";
import { layersOf } from "./layers";
import { useMap } from "./MapView";

/** How far from a feature a click may land, in pixels. */
const REACH = 8;

export function Features({ of, onSelect }: { of: Feature[]; onSelect?: (id: string) => void }) {
  const [map, source] = [useMap(), useId()];
  const select = useEffectEvent((id: string) => onSelect?.(id));
  useEffect(() => {
    const layers = layersOf(source);
    map.addSource(source, { type: "geojson", data: { type: "FeatureCollection", features: [] } });
    for (const layer of layers) map.addLayer(layer);
    const click = map.on("click", ({ point: { x, y } }) => {
      const near = map.queryRenderedFeatures(
        [
          [x - REACH, y - REACH],
          [x + REACH, y + REACH],
        ],
        { layers: layers.map((layer) => layer.id), filter: ["has", "id"] },
      );
      if (near[0]) select(near[0].properties.id);
    });
    return () => {
      click.unsubscribe();
      for (const layer of layers) map.removeLayer(layer.id);
      map.removeSource(source);
    };
  }, [map, source]);
  useEffect(() => {
    map.getSource<GeoJSONSource>(source)?.setData({ type: "FeatureCollection", features: of });
  }, [map, source, of]);
  return null;
}
