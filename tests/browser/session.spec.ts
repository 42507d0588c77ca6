import { readFileSync } from "node:fs";
import { wait } from "./activities";
import { button, enter, expect, link, test, visit } from "./fixtures";

test("the link signs in and leaves the address, and so does the token", async ({ page, factory }) => {
  factory.pipeline("Load", [wait("Pause")]);
  const daemon = await factory.start();
  const response = await page.goto(daemon.link);
  expect(response?.headers()["content-security-policy"]).toContain("default-src 'none'");
  await expect(link(page, "Load")).toBeVisible();
  expect(page.url()).not.toContain("code");

  await button(page, "Sign out").click();
  await page.goto(new URL("/runs/nothing", daemon.url).href);
  await enter(page.getByLabel("Token"), "wrong");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toBeVisible();
  await enter(page.getByLabel("Token"), readFileSync(daemon.tokenFile, "utf8").trim());
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText("Not found");
});

test("a lost connection is announced, and the page catches up when it is back", async ({ page, factory }) => {
  factory.pipeline("Load", [wait("Pause")]);
  factory.run("Load");
  const daemon = await factory.start();
  await visit(page, daemon, "/runs");
  await expect(link(page, "Load")).toHaveCount(1);

  await factory.kill();
  await expect(page.getByRole("alert")).toContainText("The connection to weir is lost");
  await expect(link(page, "Load")).toHaveCount(1);

  factory.run("Load");
  await factory.start("serve", [], new URL(daemon.url).host);
  await expect(link(page, "Load")).toHaveCount(2);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("the theme follows the system until one is chosen", async ({ page, factory }) => {
  factory.pipeline("Load", [wait("Pause")]);
  await visit(page, await factory.start("ui"));
  const [light, dark] = ["rgb(245, 246, 248)", "rgb(15, 19, 24)"];
  await expect(page.locator("body")).toHaveCSS("background-color", light);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", dark);

  await button(page, "Use the light theme").click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", light);
});
