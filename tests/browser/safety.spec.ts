import { activity, after, expression, fail, wait } from "./activities";
import { button, card, enter, evaluate, expect, link, panel, region, runStatus, test, visit } from "./fixtures";

test("markup in names and errors is shown as text", async ({ page, factory }) => {
  const markup = "<img src=x onerror=alert(1)>";
  const odd = "50%20 a/b [1] #?&";
  factory.pipeline("Odd 100%", [
    activity(odd, "ForEach", {
      items: expression(`@createArray('${markup}')`),
      activities: [fail(markup, expression("@item()"))],
    }),
  ]);
  const runId = factory.run("Odd 100%", 1);
  await visit(page, await factory.start("ui"), `/runs/${runId}`);
  const images = page.locator("main img");

  await link(page, `Open ${odd}`).click();
  await card(page, markup).click();
  await expect(panel(page).getByRole("heading")).toHaveText(markup);
  await expect(region(page, "Error")).toContainText(markup);
  await expect(region(page, "Iterations")).toContainText(markup);
  await expect(images).toHaveCount(0);

  await link(page, "Timeline").click();
  await expect(region(page, "Timeline")).toContainText(markup);
  await expect(images).toHaveCount(0);

  await link(page, "Definition").click();
  await link(page, `Open ${odd}`).click();
  await expect(card(page, markup)).toBeVisible();
  await expect(images).toHaveCount(0);
});

test("no response holds a secure value", async ({ page, factory }) => {
  const secrets = ["typed-hunter2", "default-hunter2", "written-hunter2"] as const;
  factory.pipeline(
    "Vault",
    [
      activity("Keep", "SetVariable", {
        variableName: "copy",
        value: expression("@concat(pipeline().parameters.typed, ' ', pipeline().parameters.preset)"),
      }),
      fail("Tell", expression("@variables('copy')"), after("Keep")),
      activity(
        "Call",
        "WebActivity",
        {
          url: expression("@variables('copy')"),
          method: "GET",
          authentication: { type: "Basic", username: "me", password: { type: "SecureString", value: secrets[2] } },
        },
        after("Tell"),
      ),
      wait("Catch", after("Tell", "Failed")),
    ],
    {
      parameters: { typed: { type: "securestring" }, preset: { type: "securestring", defaultValue: secrets[1] } },
      variables: { copy: { type: "String" } },
    },
  );
  // Routing reads each body even if the page has stopped waiting for it. The event stream never ends.
  const bodies: string[] = [];
  await page.route(/\/(monitor\/(?!events)|subscriptions\/)/, async (route) => {
    const response = await route.fetch();
    bodies.push(await response.text());
    await route.fulfill({ response });
  });
  await visit(page, await factory.start(), "/pipelines/Vault");

  await button(page, "Run Vault").click();
  await expect(page.getByLabel("typed")).toHaveAttribute("type", "password");
  await enter(page.getByLabel("typed"), secrets[0]);
  await button(page, "Start run").click();
  await expect(runStatus(page)).toHaveText("Failed");
  for (const name of ["Keep", "Tell", "Call"]) {
    await card(page, name).click();
    await expect(panel(page).getByRole("heading")).toHaveText(name);
    await link(page, "Settings").click();
    await expect(panel(page).getByRole("figure", { name: "As written" })).toBeVisible();
  }
  const answer = await evaluate(page, "@concat('is ', toUpper(pipeline().parameters.typed), variables('copy'))");
  await expect(answer.getByRole("figure")).toContainText("is ");
  for (const section of ["Overview", "Runs", "Definitions"]) {
    await link(page, section).click();
    await expect(page.getByRole("cell", { name: "Vault", exact: true })).toBeVisible();
  }
  await page.unrouteAll({ behavior: "wait" });

  expect(bodies.join()).toContain("preset");
  for (const secret of secrets) expect(bodies.join().toLowerCase()).not.toContain(secret);
});
