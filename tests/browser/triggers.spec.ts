import { activity, expression, fail, reference, wait } from "./activities";
import { button, confirm, expect, link, panel, region, runStatus, test, visit } from "./fixtures";

test("a schedule is started and stopped, and shows what it missed", async ({ page, factory }) => {
  factory.pipeline("Load", [wait("Pause")]);
  factory.trigger("Nightly", {
    type: "ScheduleTrigger",
    runtimeState: "Stopped",
    pipelines: [{ pipelineReference: reference("Load") }],
    typeProperties: {
      recurrence: { frequency: "Day", interval: 1, startTime: "2030-01-01T02:00:00Z", timeZone: "UTC" },
    },
  });
  await visit(page, await factory.start("serve", ["--now", "2030-01-10T12:00:00Z"]), "/triggers");
  await button(page, "Start Nightly").click();
  await expect(page.getByRole("row", { name: /Nightly/ })).toContainText(/Started.*2030-01-11 02:00:00in 14 h/);
  await link(page, "Overview").click();
  await expect(region(page, "Fires next")).toContainText("Nightly");

  const { host } = new URL(page.url());
  await factory.kill();
  await visit(page, await factory.start("serve", ["--now", "2030-01-13T12:00:00Z"], host), "/triggers");
  await link(page, "3 missed").click();
  await expect(page.getByRole("row", { name: /Missed/ })).toHaveCount(3);
  await expect(panel(page, "Next firings")).toContainText("2030-01-14 02:00:00");
  await button(page, "Stop Nightly").click();
  await expect(button(page, "Start Nightly")).toBeVisible();
});

test("tumbling windows form a grid, from which a failed one is fired again", async ({ page, factory }) => {
  const check = activity("Check", "IfCondition", {
    expression: expression("@contains(pipeline().parameters.from, '01T05')"),
    ifTrueActivities: [fail("Stop", "No file for that hour")],
  });
  factory.pipeline("Load", [check], { parameters: { from: { type: "string" } } });
  factory.trigger("Hourly", {
    type: "TumblingWindowTrigger",
    runtimeState: "Started",
    pipeline: { pipelineReference: reference("Load"), parameters: { from: "@trigger().outputs.windowStartTime" } },
    typeProperties: { frequency: "Hour", interval: 1, startTime: "2030-01-01T00:00:00Z", maxConcurrency: 20 },
  });
  await visit(page, await factory.start("serve", ["--now", "2030-01-03T06:10:00Z", "--backfill"]), "/triggers/Hourly");
  await expect(region(page, "Windows").getByRole("link", { name: /Succeeded/ })).toHaveCount(53);

  await link(page, "2030-01-02 05:00: Succeeded").focus();
  await page.keyboard.press("ArrowDown");
  await expect(link(page, "2030-01-01 05:00: Failed")).toBeFocused();
  await page.keyboard.press("Enter");
  await link(page, "Open the run of Load").click();
  await expect(runStatus(page)).toHaveText("Failed");
  await page.goBack();

  await confirm(page, "Fire again");
  await link(page, "Its runs").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Runs");
  await page.getByLabel("Status").selectOption("Failed");
  await expect(page.locator("tbody tr")).toHaveCount(2);
  await page.getByLabel("Status").selectOption("Succeeded");
  await expect(page.locator("tbody tr")).toHaveCount(50);
  await link(page, "Older").click();
  await expect(page.locator("tbody tr")).toHaveCount(3);
});
