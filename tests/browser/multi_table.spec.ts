import { button, card, confirm, evaluate, expect, link, panel, region, runStatus, test, visit } from "./fixtures";

test("a failed table leads to its SQL error, and a rerun takes up the rest", async ({ page, factory }) => {
  factory.copySample("cdc-multitables");
  factory.cli(["sql", "ls_sql", "-c", "INSERT INTO etl.table_config VALUES ('source','Missing',1)"]);
  await visit(page, await factory.start());

  await button(page, "Run Scheduled_Multitables").click();
  await button(page, "Start run").click();
  await expect(runStatus(page)).toHaveText("Failed");
  const failedRun = page.url();
  await expect(card(page, "LookForTables")).toContainText("Succeeded");

  await link(page, "Open ForEachTable").click();
  const iterations = region(page, "Iterations").getByRole("link");
  await expect(iterations).toHaveCount(4);
  await expect(iterations.and(page.locator("[aria-current=true]"))).toContainText("Missing");
  await expect(region(page, "Graph").getByText("on failure")).toHaveCount(2);
  await expect(await evaluate(page, "@item().table_name")).toContainText('"Missing"');

  await card(page, "Execute Pipeline 3").click();
  await expect(region(page, "Error")).toContainText(/Invalid object name.*Missing/);
  await link(page, "Open the child run").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Ingestion_Multitables");
  await link(page, "Parent run").click();
  await expect(card(page, "Execute Pipeline 3")).toHaveAttribute("aria-pressed", "true");

  await link(page, "Show the cause").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Ingestion_Multitables");
  await expect(region(page, "Error")).toContainText(/Invalid object name.*Missing/);
  await expect(panel(page).getByRole("figure", { name: /^SQL/ })).toContainText(/SELECT[^]*Missing/);

  await page.goto(failedRun);
  await button(page, "Rerun from failure").click();
  await expect(panel(page, "Run details")).toContainText("Rerun 1");
  await expect(card(page, "LookForTables")).toContainText("reused");
  await expect(runStatus(page)).toHaveText("Failed");

  factory.cli(["sql", "ls_sql", "-c", "DELETE FROM etl.table_config WHERE table_name = 'Missing'"]);
  await card(page, "LookForTables").click();
  await confirm(page, "Rerun from here");
  await expect(runStatus(page)).toHaveText("Succeeded");

  await link(page, "Timeline").click();
  await expect(region(page, "Timeline").getByRole("link", { name: /Succeeded.*Execute Pipeline 3/ })).toHaveCount(3);
  await link(page, "Overview").click();
  await expect(region(page, "Failed")).toContainText("No failure");
});

test("a Copy shows its SQL and counts, and previews its rows when asked", async ({ page, factory }) => {
  factory.copySample("watermark");
  const runId = factory.run("LoadSales");
  await visit(page, await factory.start("ui"), `/runs/${runId}`);

  await link(page, "Open IfChanged").click();
  await expect(page.getByRole("link", { name: /True.*taken/ })).toBeVisible();
  await expect(card(page, "CopyWindow")).toContainText("5 rows");
  await card(page, "CopyWindow").click();
  await page.reload();
  await expect(panel(page)).toContainText("Rows written5");
  await expect(panel(page).getByRole("figure", { name: "SQL: sqlReaderQuery" })).toContainText("SELECT");

  await link(page, "Preview rows").click();
  await expect(page.getByRole("dialog")).toContainText(".parquet");
  await expect(page.getByRole("dialog").getByRole("row")).toHaveCount(6);
});
