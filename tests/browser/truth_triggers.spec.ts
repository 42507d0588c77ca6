import { fail, reference, wait } from "./activities";
import type { Factory } from "./factory";
import { button, confirm, expect, link, panel, region, runStatus, test, visit } from "./fixtures";
import type { Page } from "@playwright/test";

const nightly = (recurrence: object = {}) => ({
  type: "ScheduleTrigger",
  runtimeState: "Started",
  pipelines: [{ pipelineReference: reference("Load") }],
  typeProperties: {
    recurrence: { frequency: "Day", interval: 1, startTime: "2030-01-01T02:00:00Z", timeZone: "UTC", ...recurrence },
  },
});

const hourly = (settings: object = {}, pipeline = "Load") => ({
  type: "TumblingWindowTrigger",
  runtimeState: "Started",
  pipeline: { pipelineReference: reference(pipeline) },
  typeProperties: { frequency: "Hour", interval: 1, startTime: "2030-01-01T00:00:00Z", maxConcurrency: 50, ...settings },
});

const arrivals = {
  type: "BlobEventsTrigger",
  runtimeState: "Started",
  pipelines: [{ pipelineReference: reference("Load") }],
  typeProperties: { scope: "/storageAccounts/lake", events: ["Microsoft.Storage.BlobCreated"], blobPathBeginsWith: "/raw/" },
};

const row = (page: Page, name: string) => page.getByRole("row", { name: new RegExp(`^${name}`) });

/** Serves at the first time, and then again at the second. */
async function serveTwice(factory: Factory, first: string, second: string) {
  await factory.start("serve", ["--now", first]);
  await factory.kill();
  return factory.start("serve", ["--now", second]);
}

test("a trigger has the state and the reason that the daemon has for it", async ({ page, factory }) => {
  factory.pipeline("Load", [wait("Pause")]);
  factory.trigger("Ahead", nightly());
  factory.trigger("Arrivals", arrivals);
  await factory.start("serve", ["--now", "2030-03-01T12:00:00Z"]);
  await factory.kill();
  factory.trigger("Resized", hourly());
  factory.trigger("Broken", nightly());
  await visit(page, await factory.start("serve", ["--now", "2030-01-01T12:00:00Z"]), "/triggers");
  await expect(row(page, "Resized")).toContainText("Started");

  factory.trigger("Resized", hourly({ interval: 2 }));
  factory.write("trigger/Broken.json", "{");
  await expect(row(page, "Broken")).toContainText(/StartedLast good version.*2030-01-02 02:00/);
  const reasons = { Resized: "cannot change", Arrivals: "which linked service", Ahead: "clock has gone back" };
  for (const [name, reason] of Object.entries(reasons)) {
    await expect(row(page, name)).toContainText(/Cannot fire.*None due/);
    await link(page, name).click();
    await expect(page.getByRole("main")).toContainText(reason);
    await link(page, "Triggers").click();
  }
  await link(page, "Overview").click();
  await expect(region(page, "Fires next").getByRole("listitem")).toHaveText([/Broken/]);
});

test("missed slots fire when asked, even on a stopped trigger, and show how their runs end", async ({ page, factory }) => {
  factory.pipeline("Load", [fail("Stop", "No file")]);
  factory.trigger("Nightly", nightly({ timeZone: "W. Europe Standard Time", schedule: { hours: [3], minutes: [30] } }));
  await visit(page, await serveTwice(factory, "2030-01-10T12:00:00Z", "2030-01-14T12:00:00Z"), "/triggers/Nightly");
  await expect(region(page, "Recurrence")).toContainText(/1 day.*W. Europe Standard Time.*hours3.*minutes30/);

  await button(page, "Stop Nightly").dblclick({ delay: 120 });
  await link(page, "4 missed").click();
  await link(page, "2030-01-11 02:30:00").click();
  await button(page, "Fire again").dblclick({ delay: 120 });
  await expect(panel(page, "Firing")).toContainText("Failed");
  await link(page, "Open the run of Load").click();
  await expect(runStatus(page)).toHaveText("Failed");
  await page.goBack();

  await confirm(page, "Fire 3 missed slots");
  await page.getByLabel("Status").selectOption("Failed");
  await expect(page.locator("tbody tr")).toHaveCount(4);
  await expect(button(page, "Start Nightly")).toBeVisible();
  expect(factory.countRuns()).toBe(4);
  await link(page, "Triggers").click();
  await expect(row(page, "Nightly").getByRole("img", { name: "Failed" })).toBeVisible();
});

test("every failed window is counted", async ({ page, factory }) => {
  factory.pipeline("Load", [fail("Stop", "No file")]);
  factory.trigger("Hourly", hourly());
  await visit(page, await factory.start("serve", ["--now", "2030-01-15T04:10:00Z", "--backfill"]), "/triggers");

  await expect(row(page, "Hourly")).toContainText("340 failed");
  await link(page, "Hourly").click();
  await expect(region(page, "Windows")).toContainText(/Failed340.*windows of 1 h/);
});

test("a successful rerun settles its window, and frees the one that depends on it", async ({ page, factory }) => {
  factory.pipeline("Load", [fail("Stop", "No file")]);
  factory.pipeline("Report", [wait("Pause")]);
  factory.trigger("Hourly", hourly());
  const dependency = { type: "TumblingWindowTriggerDependencyReference", referenceTrigger: reference("Hourly", "Trigger") };
  factory.trigger("Later", hourly({ dependsOn: [dependency] }, "Report"));
  await visit(page, await factory.start("serve", ["--now", "2030-01-01T01:10:00Z", "--backfill"]), "/triggers/Hourly");
  await expect(link(page, "2030-01-01 00:00: Failed")).toBeVisible();

  factory.pipeline("Load", [wait("Stop")]);
  factory.cli(["rerun", "last"]);
  await expect(link(page, "2030-01-01 00:00: Succeeded")).toBeVisible();
  await link(page, "Triggers").click();
  await link(page, "Later").click();
  await expect(link(page, "2030-01-01 00:00: Succeeded")).toBeVisible();
});

test("a blob trigger names the file of each firing", async ({ page, factory }) => {
  factory.pipeline("Load", [wait("Pause")]);
  factory.write("linkedService/lake.json", JSON.stringify({ name: "lake", properties: { type: "AzureBlobFS" } }));
  factory.write("weir.yaml", "linkedServices: { lake: { folder: lake } }\nserve: { settleSeconds: 0 }");
  factory.trigger("Arrivals", arrivals);
  await visit(page, await factory.start(), "/triggers/Arrivals");

  factory.write("lake/raw/in/sales.csv", "n\n1\n");
  await expect(page.getByRole("table", { name: "Firings" })).toContainText("raw/in/sales.csv");
});
