/** What lies under the features: a plain grid, and over it the operator's tiles if they can be had. */

import type { Map as MapLibre, StyleSpecification } from "maplibre-gl";

export const PLAIN: StyleSpecification = { version: 8, sources: {}, layers: [] };
/** Tiles go below this layer, and features above it. */
const HORIZON = "waybill-horizon";
const CUTLERY = "M8 6v4a2 2 0 0 0 4 0V6M10 6v12M16 18V6c-1.500 1-2 3-2 5.500 0 1 1 1.500 2 1.500";

function picture(size: number, draw: (pen: OffscreenCanvasRenderingContext2D) => void) {
  const pen = new OffscreenCanvas(2 * size, 2 * size).getContext("2d");
  if (!pen) throw new Error("this browser cannot draw the map");
  pen.scale(2, 2);
  draw(pen);
  return pen.getImageData(0, 0, 2 * size, 2 * size);
}

export function layGround(map: MapLibre) {
  const grid = picture(64, (pen) => {
    pen.fillStyle = "#f1f0ea";
    pen.fillRect(0, 0, 64, 64);
    pen.fillStyle = "#e6e4dc";
    pen.fillRect(0, 0, 64, 1);
    pen.fillRect(0, 0, 1, 64);
  });
  const kitchen = picture(24, (pen) => {
    pen.fillStyle = "#1a201d";
    pen.roundRect(1, 1, 22, 22, 7);
    pen.fill();
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.4, lineCap: "round", lineJoin: "round" });
    pen.stroke(new Path2D(CUTLERY));
  });
  map.addImage("waybill-grid", grid, { pixelRatio: 2 });
  map.addImage("waybill-kitchen", kitchen, { pixelRatio: 2 });
  map.addLayer({ id: "waybill-grid", type: "background", paint: { "background-pattern": "waybill-grid" } });
  map.addLayer({ id: HORIZON, type: "background", layout: { visibility: "none" } });
}

let tiles: Promise<StyleSpecification | null> | undefined;

export function fetchTiles() {
  const json = async (url: string) => (await fetch(url)).json();
  tiles ??= json("/console.json")
    .then(({ mapStyle }) => mapStyle && json(mapStyle))
    .then((style) => (style?.layers ? style : null))
    .catch((error) => {
      console.warn("The map's style could not be loaded, so the map has no tiles.", error);
      return null;
    });
  return tiles;
}

/** They are slid in underneath, so the map never waits for them. */
export function layTiles(map: MapLibre, { glyphs, sprite, sources, layers }: StyleSpecification) {
  if (glyphs) map.setGlyphs(glyphs);
  if (typeof sprite === "string") map.setSprite(sprite);
  else for (const { id, url } of sprite ?? []) map.addSprite(id, url);
  for (const [id, source] of Object.entries(sources)) map.addSource(id, source);
  for (const layer of layers) map.addLayer(layer, HORIZON);
}
