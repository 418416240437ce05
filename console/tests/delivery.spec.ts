import type { Page } from "@playwright/test";
import { DOOR, KITCHEN } from "./support/business";
import { button, expect, heading, inspect, link, PHONE, submit, test } from "./support/fixtures";

/** Where the blue marker is on the map, from the pixels themselves. */
const markerX = (page: Page) =>
  page.locator(".swarm").evaluate((canvas: HTMLCanvasElement) => {
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    return (
      (pixels.findIndex((value, at) => at % 4 === 2 && value === 0xe4 && pixels[at - 2] === 0x2f) >> 2) %
      canvas.width
    );
  });

test("an order goes from menu to door, and its tracking page follows across a restart", async ({
  business,
  server,
  open,
}) => {
  const sizes = {
    name: "Size",
    least: 1,
    most: 1,
    options: [{ name: "Regular" }, { name: "Large", price: "3.00" }],
  };
  const { restaurantId } = await business.restaurant("Noodle Bar", { optionGroups: [sizes] });
  const shipperId = await business.create("registerShipper", { name: "Mina" });
  await business.call(
    business.token("admin"),
    "mutation { updateSettings(input: { proofRequired: true }) { proofRequired } }",
  );
  const kitchen = await open(business.link("restaurant", restaurantId), {
    viewport: { width: 1024, height: 768 },
  });
  await heading(kitchen, "Noodle Bar").click();
  await kitchen.evaluate(() => {
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (when) {
      document.body.dataset.rang = "yes";
      start.call(this, when);
    };
  });

  const customer = await open(business.link("customer"), PHONE);
  await link(customer, /Noodle Bar/).click();
  await button(customer, /Ramen/).click();
  await customer.getByLabel("Large").check();
  await submit(customer, "Add to basket");
  await button(customer, /View basket/).click();
  await customer.getByRole("textbox", { name: "Your door on the map" }).fill(`${DOOR.lat}, ${DOOR.lng}`);
  await customer.getByLabel("Address").fill("7 Canal Street");
  await customer.getByLabel("Name").fill("Ada");
  await customer.getByLabel("Note for the kitchen").fill("Ring twice");
  await button(customer, "Order for €17.50").click();
  const pin = await customer.getByLabel("PIN").innerText();
  await button(customer, "Tracking link").click();
  const tracking = await open(
    await customer.getByRole("textbox", { name: "Tracking link" }).inputValue(),
    PHONE,
  );
  await customer.close();
  await expect(heading(tracking, "Waiting for the kitchen")).toBeVisible();
  await expect(tracking.getByText(/Arrives in about/)).toBeVisible();
  await expect(tracking.getByText(/Canal Street|Ada|PIN/)).toHaveCount(0);
  const loadedAt = await tracking.evaluate(() => performance.timeOrigin);

  await expect(kitchen.getByRole("region", { name: "New" })).toContainText("Ramen · Large");
  await expect(kitchen.locator("body")).toHaveAttribute("data-rang", "yes");
  await inspect(kitchen, "kitchen-new-order");
  await button(kitchen, "Confirm").click();
  await expect(heading(tracking, "The kitchen has your order")).toBeVisible({ timeout: 10_000 });

  await server.stop();
  await expect(tracking.getByText("Connection lost")).toBeVisible();
  await inspect(tracking, "disconnected");
  await server.start();
  await button(kitchen, "Ready").click();
  await expect(heading(tracking, "Ready for pickup")).toBeVisible();
  await expect(tracking.getByText("Connection lost")).toBeHidden();
  await kitchen.close();

  const at = (north: number, east: number) => ({
    latitude: KITCHEN.lat + north,
    longitude: KITCHEN.lng + east,
  });
  const shipper = await open(business.link("shipper", shipperId), {
    ...PHONE,
    permissions: ["geolocation", "screen-wake-lock"],
    geolocation: at(0, 0.0002),
  });
  await button(shipper, "Go online").click();
  await expect(shipper.getByRole("timer")).toBeVisible({ timeout: 60_000 });
  await shipper.screenshot({ path: "test-results/screens/shipper-offer-390.png" });
  await button(shipper, "Accept").click();
  await expect(shipper.getByText("The screen stays on")).toBeVisible();
  await button(shipper, "Picked up").click();
  // Sooner than the page would ask by itself: the subscription has come back.
  await expect(heading(tracking, "On its way")).toBeVisible({ timeout: 10_000 });

  await expect.poll(() => markerX(tracking)).toBeGreaterThan(0);
  const seen = new Set([await markerX(tracking)]);
  await shipper.context().setGeolocation(at(0, 0.0012));
  // It glides through places that were never reported.
  await expect
    .poll(async () => seen.add(await markerX(tracking)).size, { intervals: [50] })
    .toBeGreaterThan(3);
  await inspect(tracking, "tracking-link");
  await inspect(shipper, "shipper-delivering");

  await button(shipper, "Deliver").click();
  await shipper.getByLabel("Customer's PIN").fill(pin === "0000" ? "1111" : "0000");
  await button(shipper, "Delivered").click();
  await expect(shipper.getByRole("dialog")).toContainText("That is not the PIN");
  await submit(shipper, "Delivered", { "Customer's PIN": pin });
  await expect(heading(tracking, "Delivered")).toBeVisible({ timeout: 10_000 });
  expect(await tracking.evaluate(() => performance.timeOrigin)).toBe(loadedAt);
});
