import { activity, after, expression, fail, wait } from "./activities";
import { button, card, enter, evaluate, expect, link, panel, region, runStatus, test, visit } from "./fixtures";

test("the form checks types, and no digit is lost on the way there or back", async ({ page, factory }) => {
  const parameters = {
    key: { type: "int" },
    tables: { type: "array", defaultValue: ["a"] },
    full: { type: "bool", defaultValue: false },
    note: { type: "string", defaultValue: "as usual" },
  };
  factory.pipeline("Typed", [wait("Pause")], { parameters });
  await visit(page, await factory.start(), "/pipelines/Typed");

  await button(page, "Run Typed").click();
  await enter(page.getByLabel("key"), "1.5");
  await enter(page.getByLabel("tables"), "{}");
  await button(page, "Start run").click();
  await expect(page.getByRole("dialog")).toContainText(/Give a whole number.*Give a JSON array/);
  await expect(page.getByLabel("key")).toBeFocused();

  await enter(page.getByLabel("key"), "9007199254740993");
  await enter(page.getByLabel("tables"), '["x", 9007199254740995]');
  await page.getByLabel("full").selectOption("true");
  await button(page, "Start run").click();
  await expect(runStatus(page)).toHaveText("Succeeded");
  for (const value of ["9007199254740993", '["x",9007199254740995]', "true", "as usual"])
    await expect(region(page, "Parameters")).toContainText(value);

  await expect(await evaluate(page, "@add(pipeline().parameters.key, 4)")).toContainText("9007199254740997");
  await expect((await evaluate(page, "@toUper('a')")).getByRole("alert")).toContainText("toUper");
});

test("a run is drawn as it goes, and can be cancelled", async ({ page, factory }) => {
  factory.pipeline("Slow", [wait("First"), wait("Long", after("First"), 3600), wait("Never", after("Long"))]);
  await visit(page, await factory.start(), "/?run=Slow");
  await button(page, "Start run").click();
  await expect(card(page, "Long")).toContainText("Running");
  await expect(card(page, "Never")).toContainText("Not run");

  await link(page, "Overview").click();
  await region(page, "Running").getByRole("link", { name: "Slow" }).click();
  await button(page, "Cancel run").click();
  await page.getByRole("dialog").getByRole("button", { name: "Cancel run" }).click();
  await expect(runStatus(page)).toHaveText("Cancelled");
  await expect(card(page, "Long")).toContainText("Cancelled");
});

test("one failure is found among 10,000 iterations", async ({ page, factory }) => {
  const check = activity("Check", "SetVariable", {
    variableName: "share",
    value: expression("@string(div(1, sub(item(), 7654)))"),
  });
  factory.pipeline(
    "Many",
    [
      activity("Numbers", "Filter", { items: expression("@range(0, 10000)"), condition: expression("@true") }),
      activity(
        "Each",
        "ForEach",
        { items: expression("@activity('Numbers').output.value"), batchCount: 50, activities: [check] },
        after("Numbers"),
      ),
    ],
    { variables: { share: { type: "String" } } },
  );
  const runId = factory.run("Many", 1);
  await visit(page, await factory.start("ui"), `/runs/${runId}`);

  await card(page, "Numbers").click();
  await link(page, "Output").click();
  await expect(panel(page)).toContainText("cut here");
  await panel(page)
    .getByRole("button", { name: /Show all/ })
    .click();
  await expect(panel(page)).toContainText("9999");

  await link(page, "Open Each").click();
  const iterations = region(page, "Iterations").getByRole("link");
  await expect(iterations).toHaveCount(50);
  await expect(iterations.filter({ hasText: "7654" })).toBeInViewport();
  await expect(card(page, "Check")).toContainText("Failed");

  await enter(page.getByLabel("Go to iteration"), "9999");
  await page.keyboard.press("Enter");
  await expect(card(page, "Check")).toContainText("Succeeded");
  await expect(await evaluate(page, "@item()")).toContainText("9999");

  await page.getByLabel("Find an item").pressSequentially("4321");
  await expect(iterations).toHaveText([/4321/]);
  await page.getByLabel("Find an item").clear();
  await page.getByLabel("Iteration status").selectOption("Failed");
  await expect(iterations).toHaveText([/7654/]);

  await link(page, "Many").click();
  await link(page, "Timeline").click();
  await expect(region(page, "Timeline")).toContainText("not drawn");
});

test("a run can be explored by keyboard alone", async ({ page, factory }) => {
  const loop = activity(
    "Each",
    "ForEach",
    { items: expression("@range(0, 2)"), activities: [wait("Inner")] },
    after("First"),
  );
  factory.pipeline("Keys", [loop, wait("First"), fail("Last", "No good", after("Each"))]);
  const runId = factory.run("Keys", 1);
  await visit(page, await factory.start("ui"), `/runs/${runId}`);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await expect(card(page, "First")).toBeVisible();
  await link(page, "Timeline").focus();
  await press("Tab");
  await expect(card(page, "First")).toBeFocused();
  await expect(card(page, "First")).toHaveCSS("outline-style", "solid");
  await press("ArrowRight", "ArrowRight", "Enter");
  await expect(region(page, "Error")).toContainText("No good");

  await press("Enter");
  await expect(panel(page)).toBeFocused();
  await press("Escape");
  await expect(panel(page)).toBeHidden();
  await expect(card(page, "Last")).toBeFocused();

  await press("ArrowLeft", "Tab", "Enter");
  await expect(card(page, "Inner")).toBeVisible();
  await expect(region(page, "Iterations").getByRole("link")).toHaveCount(2);
  await press("Tab", "Tab", "Tab", "ArrowDown", "Enter");
  await expect(page.getByRole("navigation", { name: "Containers" })).toContainText("Each [1]");
});

test("each attempt is kept, and the cause is not a failure that was handled", async ({ page, factory }) => {
  factory.write("weir.yaml", "linkedServices: { sql: { tsql: shop.db } }");
  factory.write("linkedService/sql.json", JSON.stringify({ name: "sql", properties: { type: "AzureSqlDatabase" } }));
  const query = activity(
    "Query",
    "Script",
    { scripts: [{ type: "Query", text: "SELECT * FROM dbo.Absent" }] },
    {
      ...after("Optional", "Completed"),
      linkedServiceName: { referenceName: "sql", type: "LinkedServiceReference" },
      policy: { retry: 1, retryIntervalInSeconds: 1 },
    },
  );
  factory.pipeline("Retried", [fail("Optional", "Never mind"), query]);
  const runId = factory.run("Retried", 1);
  await visit(page, await factory.start("ui"), `/runs/${runId}`);

  await link(page, "Show the cause").click();
  await expect(card(page, "Query")).toContainText("attempt 2");
  const attempts = page.getByRole("navigation", { name: "Attempts" }).getByRole("link");
  await expect(attempts.last()).toHaveAttribute("aria-current", "true");
  await attempts.first().click();
  await expect(attempts.first()).toHaveAttribute("aria-current", "true");
  await expect(region(page, "Error")).toContainText("dbo.Absent");
});
