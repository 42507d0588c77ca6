import type { Json, JsonObject } from "./json";

export type RunStatus = "Queued" | "InProgress" | "Canceling" | "Succeeded" | "Failed" | "Cancelled";
export type ActivityStatus = RunStatus | "TimedOut" | "Skipped" | "Inactive";
export type FiringStatus =
  "Waiting" | "WaitingOnDependency" | "Running" | "Succeeded" | "Failed" | "Cancelled" | "Missed";
export type Condition = "Succeeded" | "Failed" | "Skipped" | "Completed";

export interface Factory {
  name: string;
  now: string;
  fires: boolean;
  pipelines: string[];
  triggers: string[];
  /** The pipelines that only the history knows. */
  deleted: string[];
  /** What runs as it was, because its files are broken now. */
  lastGood: { kind: "pipeline" | "trigger"; name: string }[];
}

export interface RunSummary {
  runId: string;
  pipelineName: string;
  status: RunStatus;
  message: string;
  invokedBy: { name: string; invokedByType: string };
  parentRunId: string | null;
  runStart: string;
  runEnd: string | null;
  durationInMs: number | null;
  handledFailure: boolean;
  warningCount: number;
}

/** The newest run of its kind of one pipeline, with a count of the others. */
export type NewestRun = RunSummary & { earlier: number };

export interface Overview {
  failed: NewestRun[];
  handled: NewestRun[];
  running: RunSummary[];
  runningCount: number;
  next: { trigger: string; time: string; pipelines: string[] }[];
  pipelines: { name: string; runs: RunSummary[] }[];
}

export interface RunList {
  runs: RunSummary[];
  cursor: string | null;
}

export interface Block {
  label: string;
  activities: ActivityNode[];
}

export interface ActivityNode {
  name: string;
  /** The name as it stands in a path. */
  step: string;
  type: string;
  description: string;
  inactive: boolean;
  dependsOn: { activity: string; conditions: Condition[] }[];
  blocks: Block[];
  pipeline: string | null;
  dataFlow: string | null;
  settings: Json;
}

export interface Failure {
  path: string;
  name: string;
  message: string;
}

export interface Run extends RunSummary {
  parameters: JsonObject | null;
  variables: JsonObject | null;
  warnings: string[];
  activities: ActivityNode[];
  group: RunSummary[];
  parentPath: string | null;
  failures: Failure[];
  cause: Failure | null;
}

export interface ActivityRow {
  ordinal: number;
  path: string;
  name: string;
  type: string;
  status: ActivityStatus;
  start: string;
  end: string | null;
  durationInMs: number | null;
  attempt: number;
  iteration: number | null;
  direct: boolean;
  retryAt: string | null;
  rows: number | null;
  reused: boolean;
  standIn: boolean;
}

export interface ActivityList {
  activities: ActivityRow[];
  omitted: number;
}

export interface Iterations {
  total: number;
  counts: Partial<Record<RunStatus, number>>;
  matching: number;
  iterations: { index: number; status: RunStatus; item: string | null; durationInMs: number | null }[];
  previous: number | null;
  next: number | null;
}

export interface Attempt {
  ordinal: number;
  activityName: string;
  activityType: string;
  status: ActivityStatus;
  input: Json;
  output: Json;
  error: { errorCode: string; message: string; details?: Json } | null;
  activityRunStart: string;
  activityRunEnd: string | null;
  durationInMs: number | null;
  retryAttempt: number | null;
  standIn: boolean;
  reusedFromRunId: string | null;
  childRunId: string | null;
  retryAt: string | null;
  sourceSql: string | null;
  written: string[];
  cells?: Cell[];
}

/** What one cell of a notebook printed. */
export interface Cell {
  notebook: string;
  cell: number;
  title: string;
  output: string;
  isTrace?: boolean;
}

export interface Attempts {
  attempts: Attempt[];
}

export interface RowPage {
  columns: { name: string; type: string }[];
  rows: (string | null)[][];
  from: number;
  hasMore: boolean;
  previous: number | null;
  next: number | null;
}

export interface WrittenRows extends RowPage {
  place: string;
  note: string;
  files: string[];
}

export interface Finding {
  severity: "error" | "warning";
  code: string;
  message: string;
  hint: string;
  file: string | null;
  line: number | null;
  activity: string | null;
}

export interface DefinitionSummary {
  name: string;
  folder: string | null;
  errors: number;
  warnings: number;
  runnable?: boolean;
}

export interface Definitions {
  pipelines: DefinitionSummary[];
  dataFlows: DefinitionSummary[];
  findings: Finding[];
}

export interface Parameter {
  name: string;
  type: "String" | "Int" | "Float" | "Bool" | "Array" | "Object" | "SecureString";
  defaultValue?: Json;
  hasDefault: boolean;
}

/** A folder, a table or a host that a pipeline touches. */
export interface Access {
  linkedService: string | null;
  name: string;
}

export interface Pipeline {
  name: string;
  file: string;
  description: string;
  parameters: Parameter[];
  activities: ActivityNode[];
  findings: Finding[];
  needs: string[];
  /** The fault that keeps an earlier version in use. */
  lastGoodSince: string | null;
  reads: Access[];
  writes: Access[];
}

export interface FlowStep {
  name: string;
  type: string;
  description: string;
  dataset: string;
  linkedService: string;
  table: string;
  path: string;
  inputs: { step: string; branch: string | null }[];
  branches: { name: string; condition: string | null }[];
  script: string;
}

export interface FlowParameter {
  name: string;
  type: string;
  defaultValue: string | null;
}

export interface DataFlow {
  name: string;
  file: string;
  description: string;
  steps: FlowStep[];
  parameters: FlowParameter[];
  /** Those of the sources' datasets, each named STEP.NAME. */
  datasetParameters: FlowParameter[];
  findings: Finding[];
}

export interface Trigger {
  name: string;
  type: string;
  started: boolean;
  pipelines: string[];
  next: string[];
  last: { time: string; status: FiringStatus } | null;
  counts: Partial<Record<FiringStatus, number>>;
  /** Why it does not fire. */
  obstacle: string | null;
  lastGoodSince: string | null;
}

export interface Firing {
  id: string;
  status: FiringStatus;
  message: string;
  scheduled: string;
  windowStart: string | null;
  windowEnd: string | null;
  file: string | null;
  canCancel: boolean;
  attempts: number;
  runs: Record<string, string>;
}

export interface TriggerHistory extends Trigger {
  firings: Firing[];
  selected: Firing | null;
  recurrence: [label: string, text: string][];
  cursor: string | null;
}

export interface Place {
  linkedService: string;
  name: string;
  isProcedure: boolean;
  readers: string[];
  writers: string[];
}

export interface Lineage {
  pipelines: { name: string; lastSuccess: { runId: string; time: string } | null }[];
  places: Place[];
}
