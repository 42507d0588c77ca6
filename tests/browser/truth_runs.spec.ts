import { activity, after, each, expression, fail, reference, wait, when } from "./activities";
import { button, card, confirm, evaluate, expect, link, panel, region, runStatus, test, visit } from "./fixtures";

const refused = (name: string, rest: object) =>
  activity(name, "Script", { scripts: [{ type: "Query", text: "THROW 50000, 'Not yet', 1" }] }, rest);

test("the form shows the last good version, which is the one that runs", async ({ page, factory }) => {
  const parameters = (table: string) => ({ parameters: { table: { type: "string", defaultValue: table } } });
  factory.pipeline("Load", [wait("A"), wait("B", after("A"))], parameters("Sales"));
  await visit(page, await factory.start(), "/pipelines/Load");
  factory.pipeline("Load", [wait("A"), wait("B", after("Gone"))], parameters("Returns"));
  await expect(region(page, "Last good versions")).toContainText("the pipeline Load");

  await button(page, "Run Load").click();
  await expect(page.getByRole("dialog")).toContainText("This runs the last good version");
  await expect(page.getByLabel("table", { exact: true })).toHaveValue("Sales");
  await button(page, "Start run").click();
  await expect(panel(page, "Run details")).toContainText("Sales");
  await expect(region(page, "Last good versions")).toBeVisible();

  factory.pipeline("Load", [wait("A")], parameters("Returns"));
  await expect(region(page, "Last good versions")).toBeHidden();
});

test("two clicks start one rerun, and finished work is not repeated unasked", async ({ page, factory }) => {
  factory.pipeline("Load", [fail("Stop", "No file")]);
  const runId = factory.run("Load", 1);
  await visit(page, await factory.start(), `/runs/${runId}`);

  await button(page, "Rerun from failure").dblclick({ delay: 120 });
  await expect(panel(page, "Run details")).toContainText("Rerun 1");
  await button(page, "Rerun all").click();
  await button(page, "Leave it").click();
  expect(factory.countRuns()).toBe(2);

  await confirm(page, "Rerun all");
  await expect(panel(page, "Run details")).toContainText("Rerun 2");
});

test("an activity that waits to retry is running, and then cancelled", async ({ page, factory }) => {
  factory.write("linkedService/db.json", JSON.stringify({ name: "db", properties: { type: "AzureSqlDatabase" } }));
  const policy = { retry: 1, retryIntervalInSeconds: 3600 };
  const query = refused("Query", { policy, linkedServiceName: reference("db", "LinkedService") });
  factory.pipeline("Load", [each("Each", "@range(0, 1)", [query])]);
  await visit(page, await factory.start("serve", ["--now", "2030-01-01T12:00:00Z"]), "/pipelines/Load");
  await button(page, "Run Load").click();
  await button(page, "Start run").click();

  await link(page, "Open Each").click();
  await expect(card(page, "Query")).toContainText(/Running.*retry 13:0/);
  await expect(region(page, "Iterations").getByRole("img", { name: "Running" })).toBeVisible();
  await card(page, "Query").click();
  await expect(panel(page)).toContainText(/The next is due at 2030-01-01 13:0.*Not yet/);

  await confirm(page, "Cancel run");
  await expect(card(page, "Query")).toContainText("Cancelled");
  await expect(region(page, "Iterations").getByRole("img", { name: "Cancelled" })).toBeVisible();
  await expect(panel(page)).not.toContainText("The next is due");
});

test("an expression has what its iteration saw", async ({ page, factory }) => {
  const keep = activity("Keep", "AppendVariable", { variableName: "seen", value: expression("@item()") });
  const late = activity("Late", "SetVariable", { variableName: "stage", value: "after" }, after("Each"));
  const variables = { seen: { type: "Array" }, stage: { type: "String", defaultValue: "before" } };
  factory.pipeline("Child", [each("Each", "@range(5, 3)", [keep]), late], { variables });
  factory.pipeline("Parent", [
    activity("Call", "ExecutePipeline", { pipeline: reference("Child"), waitOnCompletion: true }),
  ]);
  await visit(page, await factory.start("ui"), `/runs/${factory.run("Parent")}?activity=/Call`);
  await link(page, "Open the child run").click();
  await link(page, "Open Each").click();
  await expect(card(page, "Keep")).toBeVisible();

  const text = "@{variables('seen')} @{variables('stage')} @{pipeline().TriggeredByPipelineName} @{trigger().outputs}";
  await expect(await evaluate(page, text)).toContainText("[5] before Parent {}");
  await region(page, "Iterations").getByRole("link").nth(1).click();
  await expect(await evaluate(page, text)).toContainText("[5,6] before Parent {}");
});

test("only the iteration that failed is blamed, and not those that handled a failure", async ({ page, factory }) => {
  const check = when("Check", "@equals(item(), 27)", fail("Real", "The real one"), after("Mend"));
  const body = [fail("Try", "A handled one"), wait("Mend", after("Try", "Failed")), check];
  factory.pipeline("Load", [each("Each", "@range(0, 30)", body)]);
  await visit(page, await factory.start("ui"), `/runs/${factory.run("Load", 1)}`);

  await expect(region(page, "Cause")).toContainText(/Each\[27\].*Real.*The real one/);
  await link(page, "Show the cause").click();
  await expect(region(page, "Error")).toContainText("The real one");
  await page.goBack();
  await link(page, "Open Each").click();
  await expect(page.getByLabel("Iteration status")).toContainText(/Failed \(1\).*Succeeded \(29\)/);
});

test("the overview keeps every pipeline's failure until a rerun has dealt with it", async ({ page, factory }) => {
  const names = ["A", "B", "C", "D", "E", "Hourly"];
  for (const name of names) factory.pipeline(name, [fail("Stop", "No file")]);
  const [first] = [...names, ...Array<string>(8).fill("Hourly")].map((name) => factory.run(name, 1));
  factory.pipeline("A", [wait("Stop", {}, 3600)]);
  factory.delete("pipeline/B.json");
  await visit(page, await factory.start(), `/runs/${first}`);

  await button(page, "Rerun from failure").click();
  await confirm(page, "Cancel run");
  await expect(runStatus(page)).toHaveText("Cancelled");
  await link(page, "Overview").click();
  await expect(region(page, "Failed").getByRole("listitem")).toHaveCount(names.length);
  await expect(region(page, "Failed")).toContainText("and 8 earlier");
  await expect(button(page, "Run C")).toBeVisible();
  await expect(button(page, "Run B")).toHaveCount(0);
});

test("queued runs are listed, and an interrupted activity stops counting", async ({ page, factory }) => {
  factory.pipeline("Load", [wait("Pause", {}, 3600)], { concurrency: 1 });
  const daemon = await factory.start();
  await visit(page, daemon);
  for (const status of ["Running", "Queued"]) {
    await button(page, "Run Load").click();
    await button(page, "Start run").click();
    await expect(runStatus(page)).toHaveText(status);
    await link(page, "Overview").click();
  }
  await link(page, "See all: Running").click();
  await expect(page.locator("tbody tr")).toHaveCount(2);

  await link(page, "Load").last().click();
  await expect(card(page, "Pause")).toContainText(/Running\d+(\.\d)? s/);
  await factory.kill();
  await factory.start("ui", [], new URL(daemon.url).host);
  await expect(card(page, "Pause")).toHaveText("PauseQueued");
});

test("the navigation and a long title can be read whole", async ({ page, factory }) => {
  const name = "Load_Nightly_Sales_From_The_Shop_Into_The_Lake";
  factory.pipeline(name, [fail("Stop", "No file")]);
  await visit(page, await factory.start("ui"), `/runs/${factory.run(name, 1)}`);

  for (const section of ["Overview", "Runs", "Definitions", "Lineage", "Triggers"])
    await expect(link(page, section)).toBeInViewport({ ratio: 1 });
  const title = page.getByRole("heading", { level: 1 });
  await expect(title).toHaveText(name);
  expect(await title.evaluate((element) => element.scrollWidth <= element.clientWidth)).toBe(true);
});
