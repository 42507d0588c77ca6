import { activity } from "./activities";
import { button, card, expect, panel, runStatus, test, visit } from "./fixtures";

test.skip(!process.env.WEIR_HAS_SPARK, "needs Spark: ./dev test notebooks");

test("a notebook's cells show what they printed, with the JVM's trace folded away", async ({ page, factory }) => {
  test.setTimeout(300_000);
  const cells = ["# DBTITLE 1,Greet\nprint('<b>hello</b>')", "spark.table('absent')"];
  factory.write("load.py", `# Databricks notebook source\n${cells.join("\n# COMMAND ----------\n")}\n`);
  factory.pipeline("Main", [activity("Load", "DatabricksNotebook", { notebookPath: "/Shared/load" })]);
  await visit(page, await factory.start("serve", ["--allow-commands"]), "/?run=Main");
  await button(page, "Start run").click();
  await expect(runStatus(page)).toHaveText("Failed", { timeout: 240_000 });

  await card(page, "Load").click();
  await expect(panel(page).getByRole("figure", { name: "load.py, cell 1: Greet" })).toContainText("<b>hello</b>");
  const trace = panel(page).getByText("at org.apache.spark");
  await expect(trace).toBeHidden();
  await panel(page).getByText("The JVM’s trace").click();
  await expect(trace).toBeVisible();
});
