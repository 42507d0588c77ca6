import { CornerDownRight } from "lucide-react";
import { Link } from "wouter";
import { useFactory } from "../api/factory";
import type { RunSummary } from "../api/types";
import { runPage, triggerPage } from "../shell/address";
import { plural } from "../widgets/format";
import { gist } from "../widgets/gist";
import { StatusBadge, statusOf } from "../widgets/status";
import { Duration, Time } from "../widgets/time";

export function Invoker({ run }: { run: RunSummary }) {
  const { name, invokedByType } = run.invokedBy;
  const exists = useFactory().data?.triggers.includes(name);
  if (run.parentRunId) return <Link href={runPage(run.parentRunId)}>Parent run</Link>;
  return exists && invokedByType !== "Manual" ? <Link href={triggerPage(name)}>{name}</Link> : name;
}

export function RunTable({ runs }: { runs: RunSummary[] }) {
  return (
    <table className="fixed" aria-label="Runs">
      <thead>
        <tr>
          <th className="w-status">Status</th>
          <th className="w-name">Pipeline</th>
          <th className="w-time">Started</th>
          <th className="w-figure figure">Duration</th>
          <th className="w-status">Started by</th>
          <th>Message</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.runId}>
            <td>
              <StatusBadge status={statusOf(run)} />
            </td>
            <td title={run.pipelineName}>
              {run.parentRunId && <CornerDownRight className="muted lead" />}
              <Link className="strong" href={runPage(run.runId)}>
                {run.pipelineName}
              </Link>
            </td>
            <td>
              <Time value={run.runStart} />
            </td>
            <td className="figure">
              <Duration start={run.runStart} ms={run.durationInMs} status={run.status} />
            </td>
            <td>
              <Invoker run={run} />
            </td>
            <td className="muted" title={run.message}>
              {run.warningCount > 0 && <span className="tag warn lead">{plural(run.warningCount, "warning")}</span>}
              {gist(run.message)}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
