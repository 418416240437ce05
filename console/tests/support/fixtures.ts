import { AxeBuilder } from "@axe-core/playwright";
import {
  type BrowserContext,
  type BrowserContextOptions,
  test as base,
  expect,
  type Page,
} from "@playwright/test";
import { Business } from "./business";
import { Waybill } from "./waybill";

export const DESKTOP = { viewport: { width: 1440, height: 900 } };
export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

type Fixtures = {
  business: Business;
  /** Opens a link on a device of its own. */
  open: (link: string, device?: BrowserContextOptions) => Promise<Page>;
};

export const test = base.extend<Fixtures, { server: Waybill }>({
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, run) => {
      const server = await new Waybill(["dev"], { WAYBILL_WEBHOOK_NETWORKS: "127.0.0.1/32" }).start();
      await run(server);
      await server.remove();
    },
    { scope: "worker", timeout: 90_000 },
  ],

  business: ({ server }, run) => run(new Business(server)),

  /** Every test also fails on a script error, a breach of the policy, or a token in a request's address or referrer. */
  open: async ({ browser }, run) => {
    const [devices, faults] = [[] as BrowserContext[], [] as string[]];
    await run(async (link, options = DESKTOP) => {
      const device = await browser.newContext(options);
      devices.push(device);
      device.on("weberror", (error) => faults.push(String(error.error().stack)));
      device.on(
        "console",
        (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()),
      );
      device.on("request", (request) => {
        const address = request.url().split("#")[0] ?? "";
        if (request.headers().referer || address.includes("eyJ")) faults.push(`a leak to ${address}`);
      });
      const page = await device.newPage();
      await page.goto(link);
      return page;
    });
    for (const device of devices) await device.close();
    expect(faults).toEqual([]);
  },
});

export const button = (page: Pick<Page, "getByRole">, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true });
export const heading = (page: Page, name: string | RegExp) =>
  page.getByRole("heading", { name, exact: true });
export const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name, exact: true });

/** Fills in the open dialog by its labels, submits it, and waits for it to close. */
export async function submit(page: Page, name: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole("dialog", { name: /./ }).first();
  const title = await dialog.getByRole("heading").first().innerText();
  for (const [label, value] of Object.entries(fields))
    await dialog
      .getByRole("textbox", { name: label, exact: true })
      .or(dialog.getByRole("spinbutton", { name: label, exact: true }))
      .fill(value);
  await button(dialog, name).click();
  await expect(page.getByRole("dialog", { name: title, exact: true })).toBeHidden();
}

/** Checks the page with axe and for sideways scrolling, and leaves a screenshot in test-results. */
export async function inspect(page: Page, name: string) {
  await expect(page.getByText("Loading…")).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  const width = page.viewportSize()?.width;
  await page.screenshot({ path: `test-results/screens/${name}-${width}.png` });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect
    .soft(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      name,
    )
    .toEqual([]);
  const spills = (all: Element[]) =>
    all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.tagName);
  expect
    .soft(await page.locator("html, main, .side, dialog").evaluateAll(spills), `${name} scrolls sideways`)
    .toEqual([]);
}

export { expect };
