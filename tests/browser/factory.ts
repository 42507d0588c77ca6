import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";

const repository = resolve(import.meta.dirname, "../..");
const binary = resolve(process.env.WEIR || join(repository, "build/bin/weir"));
const env = { ...process.env, WEIR_TOKEN: undefined };

export interface Daemon {
  url: string;
  link: string;
  tokenFile: string;
}

/** A factory in a temporary folder, and the real weir at work on it. */
export class Factory {
  private readonly scratch = mkdtempSync(join(tmpdir(), "weir-browser-"));
  private readonly folder = join(this.scratch, "shop");
  private daemon?: ChildProcess;

  copySample(name: string) {
    const filter = (path: string) => !["data", ".weir"].includes(basename(path));
    cpSync(join(repository, "samples", name), this.folder, { recursive: true, filter });
  }

  write(file: string, text: string) {
    const path = join(this.folder, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }

  delete(file: string) {
    rmSync(join(this.folder, file));
  }

  /** How many runs the history has. */
  countRuns(): number {
    return (JSON.parse(this.cli(["runs", "list", "--json"])) as { runs: unknown[] }).runs.length;
  }

  pipeline(name: string, activities: object[], properties: object = {}) {
    this.write(`pipeline/${name}.json`, JSON.stringify({ name, properties: { activities, ...properties } }, null, 2));
  }

  trigger(name: string, properties: object) {
    this.write(`trigger/${name}.json`, JSON.stringify({ name, properties }, null, 2));
  }

  cli(args: string[], expectedStatus = 0): string {
    const { status, stdout, stderr, error } = spawnSync(binary, ["-C", this.folder, ...args], {
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    if (status !== expectedStatus)
      throw error ?? new Error(`weir ${args.join(" ")} exited with ${String(status)}: ${stderr.slice(-2000)}`);
    return stdout;
  }

  /** Runs a pipeline from the command line, and gives the run's ID. */
  run(pipeline: string, expectedStatus = 0): string {
    return (JSON.parse(this.cli(["run", pipeline, "--json"], expectedStatus)) as { runId: string }).runId;
  }

  start(command: "serve" | "ui" = "serve", options: string[] = [], listen = "127.0.0.1:0"): Promise<Daemon> {
    const daemon = spawn(binary, ["-C", this.folder, command, "--listen", listen, "--json", ...options], { env });
    this.daemon = daemon;
    let output = "";
    let log = "";
    daemon.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
    return new Promise((ready, fail) => {
      daemon.on("error", fail);
      daemon.on("close", () => fail(new Error(`weir ${command} ended: ${log}`)));
      daemon.stdout.on("data", (chunk: Buffer) => {
        output += chunk.toString();
        if (output.trimEnd().endsWith("}")) ready(JSON.parse(output) as Daemon);
      });
    });
  }

  async kill() {
    if (this.daemon?.kill("SIGKILL")) await once(this.daemon, "exit");
  }

  async remove() {
    await this.kill();
    rmSync(this.scratch, { recursive: true, force: true });
  }
}
