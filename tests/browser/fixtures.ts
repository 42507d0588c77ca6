import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Factory, type Daemon } from "./factory";

export { expect };

export const test = base.extend<{ factory: Factory }>({
  // Every test also checks that the page throws nothing, keeps to its security policy and asks no other host.
  factory: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (/Content.Security.Policy/i.test(message.text())) faults.push(message.text());
    });
    const origins = new Set<string>();
    page.on("request", (request) => origins.add(new URL(request.url()).origin));

    const factory = new Factory();
    await use(factory);
    await factory.remove();
    expect(faults).toEqual([]);
    expect([...origins]).toEqual([new URL(page.url()).origin]);
  },
});

/** Signs in by the daemon's link, at any of its pages. */
export async function visit(page: Page, daemon: Daemon, path = "/") {
  await page.goto(new URL(path + new URL(daemon.link).hash, daemon.url).href);
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
}

export const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const panel = (page: Page, name = "Activity") => page.getByRole("complementary", { name, exact: true });
export const runStatus = (page: Page) => page.getByRole("status", { name: "Run status" });
export const card = (page: Page, name: string) =>
  region(page, "Graph")
    .getByRole("button")
    .filter({ has: page.getByText(name, { exact: true }) });

/** Replaces a field's text. In Firefox, `fill` sets it from a script, which React does not notice. */
export async function enter(field: Locator, text: string) {
  await field.selectText();
  await field.pressSequentially(text);
}

/** Presses a button that asks first, and says yes. */
export async function confirm(page: Page, name: string) {
  await button(page, name).click();
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
}

export async function evaluate(page: Page, text: string) {
  await enter(page.getByRole("textbox", { name: "Expression" }), text);
  await page.keyboard.press("Enter");
  return region(page, "Evaluate an expression");
}
