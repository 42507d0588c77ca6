import type { Page } from "@playwright/test";
import { activity, expression, wait } from "./activities";
import type { Factory } from "./factory";
import { button, enter, expect, link, runStatus, test, visit } from "./fixtures";

/** A pipeline that succeeds only if its parameter `table` has the wanted value. */
function expecting(factory: Factory, name: string, defaultValue: string, wanted: string) {
  const check = activity("Check", "IfCondition", {
    expression: expression(`@equals(base64(pipeline().parameters.table), '${btoa(wanted)}')`),
    ifFalseActivities: [activity("Wrong", "Fail", { message: "Another value came.", errorCode: "Wrong" })],
  });
  factory.pipeline(name, [check], { parameters: { table: { type: "String", defaultValue } } });
}

async function startRun(page: Page) {
  await button(page, "Start run").click();
  await expect(runStatus(page)).toHaveText("Succeeded");
}

test("one run's secret changes no other pipeline's name or default", async ({ page, factory }) => {
  factory.pipeline("Login", [wait("Rest")], { parameters: { key: { type: "securestring" } } });
  expecting(factory, "load_test_orders", "test_orders", "test_orders_2");
  await visit(page, await factory.start(), "/pipelines/Login");
  await button(page, "Run Login").click();
  await enter(page.getByLabel("key"), "test");
  await startRun(page);

  await link(page, "Definitions").click();
  await link(page, "load_test_orders").click();
  await button(page, "Run load_test_orders").click();
  const table = page.getByRole("textbox", { name: "table" });
  await expect(table).toHaveValue("test_orders");
  await table.press("End");
  await table.pressSequentially("_2");
  await startRun(page);
});

test("a masked default is used as it is written", async ({ page, factory }) => {
  const signed = "https://lake.example.com/a?sig=hunter2&sp=r";
  expecting(factory, "Signed", signed, signed);
  await visit(page, await factory.start(), "/pipelines/Signed");
  await button(page, "Run Signed").click();
  await expect(page.getByRole("textbox", { name: "table" })).toHaveValue(signed.replace("hunter2", "**********"));
  await startRun(page);
});

test("the form refuses to send the asterisks of a mask", async ({ page, factory }) => {
  expecting(factory, "Signed", "https://lake.example.com/a?sig=hunter2", "https://lake.example.com/b?sig=other");
  await visit(page, await factory.start(), "/pipelines/Signed");
  await button(page, "Run Signed").click();
  const table = page.getByRole("textbox", { name: "table" });

  await enter(table, (await table.inputValue()).replace("/a?", "/b?"));
  await button(page, "Start run").click();
  await expect(table).toHaveAccessibleDescription(/in place of the asterisks/);
  expect(JSON.parse(factory.cli(["runs", "list", "--json"]))).toMatchObject({ runs: [] });

  await enter(table, "https://lake.example.com/b?sig=other");
  await startRun(page);
});
