import { Ban, CornerLeftUp } from "lucide-react";
import { Link } from "wouter";
import { cancelRun } from "../api/actions";
import { useIsDeleted } from "../api/factory";
import type { Run } from "../api/types";
import { showing } from "../graph/levels";
import { Invoker } from "../runs/run_table";
import { pipelinePage, runPage } from "../shell/address";
import { Action } from "../widgets/action";
import { hasEnded, StatusBadge, statusOf } from "../widgets/status";
import { Duration, Time } from "../widgets/time";
import { Rerun } from "./rerun";

function Cancel({ run }: { run: Run }) {
  const question = {
    title: `Cancel this run of ${run.pipelineName}?`,
    detail: "Its child runs stop too. What it has already written stays.",
    decline: "Keep running",
  };
  return (
    <Action act={() => cancelRun(run.runId)} question={question}>
      <Ban />
      Cancel run
    </Action>
  );
}

export function RunHeader({ run }: { run: Run }) {
  const stoppedShort = run.status === "Failed" || run.status === "Cancelled";
  const latest = run.group.at(-1);
  const isDeleted = useIsDeleted(run.pipelineName);
  return (
    <header className="page-header">
      <div className="heading">
        <div className="row">
          <h1 className="clip" title={run.pipelineName}>
            {run.pipelineName}
          </h1>
          <span role="status" aria-label="Run status">
            <StatusBadge status={statusOf(run)} />
          </span>
        </div>
        <p className="facts">
          <Time value={run.runStart} />
          <Duration start={run.runStart} ms={run.durationInMs} status={run.status} />
          {run.parentRunId ? (
            <Link href={runPage(run.parentRunId, run.parentPath ? showing(run.parentPath) : {})}>
              <CornerLeftUp />
              Parent run
            </Link>
          ) : (
            <span>
              <Invoker run={run} />
            </span>
          )}
          {isDeleted ? (
            <span className="tag">The pipeline has been deleted</span>
          ) : (
            <Link href={pipelinePage(run.pipelineName)}>Definition</Link>
          )}
          {latest && latest.runId !== run.runId && <Link href={runPage(latest.runId)}>Latest rerun</Link>}
        </p>
      </div>
      {!hasEnded(run.status) && <Cancel run={run} />}
      {hasEnded(run.status) && (
        <Rerun run={run} from={{}}>
          Rerun all
        </Rerun>
      )}
      {stoppedShort && (
        <Rerun primary run={run} from={{ startFromFailure: "true" }}>
          Rerun from failure
        </Rerun>
      )}
    </header>
  );
}
