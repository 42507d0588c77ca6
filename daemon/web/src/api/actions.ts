import { address } from "../shell/address";
import { post } from "./client";

const factory = ["subscriptions", "-", "resourceGroups", "-", "providers", "Microsoft.DataFactory", "factories", "-"];

interface Started {
  runId: string;
}

export function startRun(pipeline: string, parameters: Record<string, string>) {
  return post<Started>(address([...factory, "pipelines", pipeline, "createRun"]), parameters);
}

export type RerunFrom = { startFromFailure?: "true"; startActivityName?: string };

export function rerun(pipeline: string, runId: string, from: RerunFrom) {
  const query = { referencePipelineRunId: runId, isRecovery: "true", ...from };
  return post<Started>(address([...factory, "pipelines", pipeline, "createRun"], query));
}

export function cancelRun(runId: string) {
  return post(address([...factory, "pipelineruns", runId, "cancel"], { isRecursive: "true" }));
}

export function switchTrigger(name: string, verb: "start" | "stop") {
  return post(address([...factory, "triggers", name, verb]));
}

export function repeatFirings(trigger: string, status: "Missed" | "Failed") {
  return post(address(["monitor", "triggers", trigger, "repeat"]), { status });
}

export function steerFiring(trigger: string, id: string, verb: "rerun" | "cancel") {
  return post(address([...factory, "triggers", trigger, "triggerRuns", id, verb]));
}
