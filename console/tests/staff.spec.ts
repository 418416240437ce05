import { readFileSync } from "node:fs";
import { button, DESKTOP, expect, heading, inspect, link, PHONE, submit, test } from "./support/fixtures";

test("a dispatcher assigns, reassigns, completes, refunds and fails, and the owner downloads the day", async ({
  business,
  open,
}) => {
  const menu = await business.restaurant("=1+1, Bar");
  const [, noor] = [await business.shipper("Mina"), await business.shipper("Noor")];
  const [first, second] = [await business.order(menu), await business.order(menu)];
  for (const id of [first, second]) await business.act("confirmOrder", id);
  await business.act("startPreparing", second);

  const page = await open(business.link("dispatcher"));
  await page.getByRole("region", { name: "Confirmed" }).getByRole("link").click();
  for (const [action, name] of [
    ["Assign", "Mina"],
    ["Reassign", "Noor"],
  ] as const) {
    await button(page, action).click();
    await page.getByRole("radio", { name }).check();
    await submit(page, "Give them the order");
    await expect(page.getByRole("definition").filter({ hasText: name })).toBeVisible();
  }
  await business.act("pickUpOrder", first, business.token("shipper", noor));
  await expect(page.getByText("Picked up")).toBeVisible();
  await inspect(page, "live-order");
  await button(page, "Complete").click();
  await submit(page, "Mark as delivered");
  await button(page, "Refund").click();
  await submit(page, "Refund", { "Amount (EUR)": "4.50", Reason: "Cold soup" });
  await expect(page.getByText(/Partly refunded/)).toBeVisible();

  await link(page, "All orders").click();
  await page.getByRole("region", { name: "Preparing" }).getByRole("link").click();
  await button(page, "Fail").click();
  await submit(page, "Fail the order", { Reason: "The oven broke" });
  await expect(page.getByRole("listitem").filter({ hasText: "Failed" })).toContainText("The oven broke");

  await link(page, "Insights").click();
  await button(page, "7 days").click();
  await expect(page.getByRole("definition").filter({ hasText: "€10.00" })).toBeVisible();
  const saved = page.waitForEvent("download");
  await button(page, "Download all restaurants as CSV").click();
  expect(readFileSync(await (await saved).path(), "utf8")).toContain(
    `${menu.restaurantId},"'=1+1, Bar",2,1,0,1,10.00,`,
  );
});

test("late orders come first", async ({ business, open }) => {
  const menu = await business.restaurant();
  await business.act("confirmOrder", await business.order(menu));
  await business.order(menu);
  const page = await open(business.link("dispatcher"));
  const now = new Date(Date.now() + 5 * 60_000).toISOString();
  await page.route("**/graphql", (route) =>
    route.request().postData()?.includes("query Now")
      ? route.fulfill({ json: { data: { now } } })
      : route.continue(),
  );
  await page.reload();
  await expect(page.getByRole("heading", { level: 2 })).toHaveText(["Late or stuck · 1", "Confirmed · 1"]);
  await expect(page.getByText("Unconfirmed for 5 min")).toBeVisible();
});

test("an admin opens a restaurant, whose link runs its menu until it is revoked", async ({
  business,
  open,
}) => {
  const admin = await open(business.link("admin", "admin", "/admin"));
  await button(admin, "Add a restaurant").click();
  await admin.getByLabel("Always open").uncheck();
  await inspect(admin, "admin-restaurant");
  await submit(admin, "Save", {
    Name: "Taco Stand",
    "Where the kitchen is": "52.37, 4.89",
    Currency: "eur",
    Monday: "9-14.30, 18:00-24:00",
  });
  await button(admin, "Edit Taco Stand").click();
  await expect(admin.getByLabel("Monday")).toHaveValue("09:00-14:30, 18:00-00:00");
  await admin.getByLabel("Always open").check();
  await submit(admin, "Save");
  await button(admin, "Sign-in link").click();
  const kitchen = await open(await admin.getByRole("textbox", { name: "Sign-in link" }).inputValue(), PHONE);
  await inspect(admin, "admin-link");
  await button(admin, "Close").click();

  await link(kitchen, "Menu").click();
  await button(kitchen, "Add a dish").click();
  await button(kitchen, /Add a choice/).click();
  await inspect(kitchen, "kitchen-dish");
  await submit(kitchen, "Save", { Name: "Taco", "Price (EUR)": "4.20", Choice: "Salsa", Option: "Verde" });
  await button(kitchen, "Mark sold out").click();
  await expect(button(kitchen, "Sold out")).toBeVisible();
  await button(kitchen, "Pause").click();
  await expect(kitchen.getByText("Paused")).toBeVisible();
  await inspect(kitchen, "kitchen-menu");
  const [{ nodes }] = await business.call<{ nodes: unknown }>(
    business.token("customer"),
    "{ restaurants { nodes { takesOrders menu { soldOut price { amount } optionGroups { options { name } } } } } }",
  );
  const taco = { soldOut: true, price: { amount: "4.20" }, optionGroups: [{ options: [{ name: "Verde" }] }] };
  expect(nodes).toEqual([{ takesOrders: false, menu: [taco] }]);

  await link(admin, "Access").click();
  await expect(admin.getByRole("cell", { name: "Taco Stand" })).toBeVisible();
  await button(admin, "Revoke").click();
  await submit(admin, "Revoke");
  await expect(heading(kitchen, "Sign in to Waybill")).toBeVisible();
});

test("an admin adds a shipper, a vehicle and a webhook, saves settings, and runs a query", async ({
  business,
  open,
}) => {
  const page = await open(business.link("admin", "admin", "/admin"));
  const visit = async (tab: string, work: () => Promise<unknown>, outcome: string | RegExp) => {
    await link(page, tab).click();
    await work();
    await expect(page.getByText(outcome).first()).toBeVisible();
    for (const { viewport } of [PHONE, DESKTOP]) {
      await page.setViewportSize(viewport);
      await inspect(page, `admin-${tab.toLowerCase()}`);
    }
  };
  const add = (what: string, fields: Record<string, string>) => async () => {
    await button(page, `Add a ${what}`).click();
    await submit(page, "Save", fields);
  };
  await visit("Shippers", add("shipper", { Name: "Mina" }), "Offline");
  await visit("Devices", add("vehicle", { Name: "Van", "Device id": "356938035643809" }), "356938035643809");
  // No order is placed here, so it is never called.
  const hook = { Address: `${business.server.url}/hook`, Events: "OrderPlaced" };
  await visit("Webhooks", add("webhook", hook), hook.Address);
  const allowGuests = async () => {
    await page.getByLabel(/may order/).check();
    await button(page, "Save the settings").click();
  };
  await visit("Settings", allowGuests, "Shop link");
  await visit("Projections", async () => {}, "Keeping up");
  const query = async () => {
    await page.getByLabel("Operation").fill("{ shippers { nodes { name } } }");
    await button(page, "Run").click();
  };
  await visit("GraphQL", query, /"name": "Mina"/);
});
