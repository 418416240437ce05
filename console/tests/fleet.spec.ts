import { button, expect, inspect, link, submit, test } from "./support/fixtures";

/** Ten minutes north at 40 km/h, ten parked with a refuel, ten east, and a rest. A fix every 10 s. */
function drive(start: number) {
  const within = (step: number, from: number) => Math.min(Math.max(step - from, 0), 60);
  return Array.from({ length: 240 }, (_, step) => ({
    time: start + step * 10_000,
    lat: 52.3 + within(step, 0) * 0.001,
    lng: 4.9 + within(step, 120) * 0.001636,
    speed: step % 120 < 60 ? 40 : 0,
    fuel: (step < 90 ? 30 : 80) - (within(step, 0) + within(step, 120)) / 30,
  }));
}

test("a vehicle's day shows its trips, stops and alerts, and plays back", async ({ business, open }) => {
  await business.create("registerVehicle", { name: "Van", deviceIdent: "van-1" });
  const day = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
  const messages = drive(Date.parse(`${day}T09:00Z`)).map(({ time, lat, lng, speed, fuel }) => ({
    ident: "van-1",
    timestamp: time / 1000,
    "position.latitude": lat,
    "position.longitude": lng,
    "position.speed": speed,
    "fuel.level": fuel,
  }));
  await business.post("/ingest/flespi", business.token("gateway"), messages);

  const page = await open(business.link("dispatcher", "desk", "/fleet"));
  await page.getByLabel("Day").fill(day);
  // Trips, alerts and positions are read apart, so one reading may find some of them and not the rest.
  await expect(async () => {
    await button(page, "Refresh").click();
    await expect(button(page, /^Trip, 6\.\d km/)).toHaveCount(2, { timeout: 1000 });
    await expect(button(page, /^Refuel/)).toBeVisible({ timeout: 1000 });
    await expect(page.getByRole("img", { name: "Fuel over time" })).toBeVisible({ timeout: 1000 });
  }).toPass();
  await button(page, /^Refuel/).click();
  await expect(page.getByRole("slider")).toHaveAttribute("aria-valuetext", /^09:1/);
  await inspect(page, "fleet-day");
  await button(page, "Play").click();
  await expect(page.getByRole("slider")).toHaveAttribute("aria-valuetext", /^09:2/);
});

test("a dropped file is traced, once its dates are settled", async ({ business, open }) => {
  const rows = drive(Date.parse("2026-05-04T09:00Z")).map(({ time, lat, lng }) =>
    `04/05/2026 ${new Date(time).toISOString().slice(11, 19)};${lat.toFixed(6)};${lng.toFixed(6)}`.replaceAll(
      ".",
      ",",
    ),
  );
  const page = await open(business.link("dispatcher", "desk", "/fleet/file"));
  const buffer = Buffer.from(["Time;Latitude;Longitude", ...rows].join("\r\n"));
  await page.getByLabel("GPS file").setInputFiles({ name: "van.csv", mimeType: "text/csv", buffer });
  await expect(page.getByRole("alert")).toContainText("choose how dates are written");
  await page.getByLabel("Dates").selectOption("Day first");
  await expect(button(page, /^Trip, 6\.\d km/)).toHaveCount(2);
  await inspect(page, "fleet-file");
});

test("waypoints and corridors are drawn on the map", async ({ business, open }) => {
  await business.restaurant();
  const page = await open(business.link("dispatcher", "desk", "/fleet"));
  await link(page, "Places").click();
  await expect(page.locator(".maplibregl-ctrl-scale")).not.toContainText("km");
  const drawings = {
    "a circle": [[200, 200]],
    "an area": [
      [500, 200],
      [700, 220],
      [600, 380],
    ],
    "a corridor": [
      [200, 600],
      [450, 560],
      [700, 650],
    ],
  };
  for (const [shape, clicks] of Object.entries(drawings)) {
    await button(page, `Draw ${shape}`).click();
    await page.getByLabel("Name").fill(shape);
    for (const [x = 0, y = 0] of clicks)
      await page.getByRole("region", { name: "Map of the fleet" }).click({ position: { x, y } });
    await button(page, "Save").click();
    await expect(button(page, `Remove ${shape}`)).toBeVisible();
  }
  await inspect(page, "fleet-places");
  await button(page, "Remove a circle").click();
  await submit(page, "Remove");
  const kept = (query: string) => business.call<unknown>(business.token("admin"), query);
  expect(await kept("{ waypoints { nodes { name radiusMeters } } }")).toEqual([
    { nodes: [{ name: "an area", radiusMeters: null }] },
  ]);
  expect(await kept("{ corridors { nodes { halfWidthMeters } } }")).toEqual([
    { nodes: [{ halfWidthMeters: 50 }] },
  ]);
});
