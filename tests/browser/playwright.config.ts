import { defineConfig, type Project } from "@playwright/test";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

const inChromium: Project[] = [
  { name: "desktop" },
  { name: "phone", testMatch: /truth_.*\.spec\.ts/, use: { viewport: { width: 390, height: 844 } } },
];

// This channel drives an ordinary Firefox, where the default needs Playwright's own build.
// Playwright is held at 1.64, since later ones send a command that Firefox 157 does not know.
const inFirefox: Project[] = [
  {
    name: "firefox",
    // The driver cannot stand between Firefox and the daemon, or change the system's theme.
    grepInvert: /no response holds a secure value|the theme follows the system/,
    use: {
      browserName: "firefox",
      channel: "moz-firefox",
      launchOptions: { executablePath: process.env.WEIR_FIREFOX },
    },
  },
];

export default defineConfig({
  outputDir: "../../build/browser-tests",
  reporter: "list",
  workers: 2,
  retries: 0,
  forbidOnly: true,
  // These only end a test that hangs. They are long, as the machine may be busy.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  projects: process.env.WEIR_FIREFOX ? inFirefox : inChromium,
  use: {
    viewport: { width: 1366, height: 768 },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    // Spinners would keep a core busy, with no GPU to turn them.
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath: process.env.WEIR_BROWSER || onPath,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
