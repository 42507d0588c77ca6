import { reference, wait } from "./activities";
import type { Factory } from "./factory";
import { button, card, enter, expect, link, panel, region, test, visit } from "./fixtures";

const source =
  "source(output(n as integer), format: 'delimited', fileSystem: 'raw', fileName: 'a.csv', " +
  "columnNamesAsHeader: true) ~> rows";
const sink = (input: string) => `${input} sink(format: 'parquet', fileSystem: 'out') ~> out`;

function defineFlow(factory: Factory, name: string, scriptLines: string[]) {
  const linkedService = reference("lake", "LinkedService");
  const typeProperties = {
    sources: [{ name: "rows", linkedService, description: "As the shop sends them" }],
    sinks: [{ name: "out", linkedService }],
    scriptLines,
  };
  const properties = { type: "MappingDataFlow", typeProperties };
  factory.write(`dataflow/${name}.json`, JSON.stringify({ name, properties }, null, 2));
  factory.write("linkedService/lake.json", JSON.stringify({ name: "lake", properties: { type: "AzureBlobFS" } }));
  factory.write("weir.yaml", "linkedServices: { lake: { folder: lake } }");
}

test("a broken flow and a pipeline that does not parse show their faults", async ({ page, factory }) => {
  defineFlow(factory, "Bracket", [source, "rows filter((n > 1) ~> kept", sink("kept")]);
  defineFlow(factory, "Column", [source, "rows filter(missing > 1) ~> kept", sink("kept")]);
  factory.write("pipeline/nightly.json", '{ "name": "Load", "properties": { "activities": [ } }');
  factory.pipeline("Other", [wait("Pause")]);
  const daemon = await factory.start("ui");

  await visit(page, daemon, "/dataflows/Bracket");
  await expect(region(page, "Findings")).toContainText("dataflow/Bracket.json");
  await visit(page, daemon, "/dataflows/Column");
  await expect(region(page, "Findings")).toContainText("missing");
  await visit(page, daemon, "/pipelines/Load");
  await expect(region(page, "Findings")).toContainText("pipeline/nightly.json:1");
});

test("a flow's step shows where it reads, its inputs, its branches and its rows", async ({ page, factory }) => {
  defineFlow(factory, "Sort", [
    "parameters{ least as integer (100), label as string ('a, b') }",
    source,
    "rows split((n + 1) > $least, in([1, 2], n), disjoint: false) ~> parts@(big, small, rest)",
    "parts@big, parts@small union(byName: true) ~> both",
    sink("both"),
  ]);
  factory.write("lake/raw/a.csv", ["n", ...Array(160).keys()].join("\n"));
  const daemon = await factory.start("ui");
  const step = panel(page, "Step");

  await visit(page, daemon, "/dataflows/Sort?step=both");
  await expect(region(page, "Inputs")).toContainText("Primaryparts@bigOtherparts@small");
  await expect(region(page, "Parameters")).toContainText("leastinteger100labelstring'a, b'");
  await link(page, "parts@big").click();
  await expect(region(page, "Branches")).toContainText("big(n + 1) > $leastsmallin([1, 2], n)restRows that meet no");

  await button(page, "Preview parts@big").click();
  await button(page, "Next").click();
  await expect(page.getByRole("dialog")).toContainText("Rows 51 to 60");
  await enter(page.getByLabel("least"), "159");
  await button(page, "Preview").click();
  await expect(page.getByRole("group", { name: "Rows" }).locator("td")).toHaveText(["159"]);
  await button(page, "Close").click();

  await link(page, "rows").click();
  await expect(step).toContainText(/As the shop sends them.*lake.*raw\/a.csv/);
});

test("lineage links tables and files by their pipelines, with the last load", async ({ page, factory }) => {
  factory.copySample("watermark");
  await visit(page, await factory.start("ui"), "/lineage");
  const folder = page.getByRole("row", { name: /raw\/sales/ });
  await expect(folder).toContainText(/ls_lake.*LoadSales.*Never/);
  await expect(page.getByRole("row", { name: /dbo.Sales/ })).toContainText("Only read");
  await expect(card(page, "LoadSales")).toBeVisible();

  const runId = factory.run("LoadSales");
  await expect(folder.getByRole("link", { name: /^\d{4}-/ })).toHaveAttribute("href", `/runs/${runId}`);
});
