import {
  Ban,
  CalendarX,
  Check,
  CircleDashed,
  CircleOff,
  Clock,
  Hourglass,
  LoaderCircle,
  SkipForward,
  TimerOff,
  TriangleAlert,
  X,
  type LucideIcon,
} from "lucide-react";
import type { ActivityStatus, FiringStatus, RunStatus, RunSummary } from "../api/types";

export type Status = ActivityStatus | FiringStatus | "Handled" | "NotRun";

interface Look {
  label: string;
  tone: "good" | "bad" | "warn" | "busy" | "idle";
  Icon: LucideIcon;
}

export const looks: Record<Status, Look> = {
  Succeeded: { label: "Succeeded", tone: "good", Icon: Check },
  Handled: { label: "Handled failure", tone: "warn", Icon: TriangleAlert },
  Failed: { label: "Failed", tone: "bad", Icon: X },
  TimedOut: { label: "Timed out", tone: "bad", Icon: TimerOff },
  Missed: { label: "Missed", tone: "warn", Icon: CalendarX },
  InProgress: { label: "Running", tone: "busy", Icon: LoaderCircle },
  Running: { label: "Running", tone: "busy", Icon: LoaderCircle },
  Canceling: { label: "Cancelling", tone: "idle", Icon: LoaderCircle },
  Cancelled: { label: "Cancelled", tone: "idle", Icon: Ban },
  Queued: { label: "Queued", tone: "idle", Icon: Clock },
  Waiting: { label: "Waiting", tone: "idle", Icon: Clock },
  WaitingOnDependency: { label: "Waiting on a dependency", tone: "idle", Icon: Hourglass },
  Skipped: { label: "Skipped", tone: "idle", Icon: SkipForward },
  Inactive: { label: "Inactive", tone: "idle", Icon: CircleOff },
  NotRun: { label: "Not run", tone: "idle", Icon: CircleDashed },
};

export const statusOf = (run: RunSummary): Status =>
  run.status === "Succeeded" && run.handledFailure ? "Handled" : run.status;

export const isRunning = (status: Status) => status === "InProgress" || status === "Canceling";

export const hasEnded = (status: RunStatus) => ["Succeeded", "Failed", "Cancelled"].includes(status);

export function StatusMark({ status }: { status: Status }) {
  const { label, tone, Icon } = looks[status];
  return (
    <span className={`mark ${tone}`} role="img" aria-label={label} title={label}>
      <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
    </span>
  );
}

export function StatusBadge({ status }: { status: Status }) {
  const { label, tone, Icon } = looks[status];
  return (
    <span className={`badge ${tone}`}>
      <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
      {label}
    </span>
  );
}
