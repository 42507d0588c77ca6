import { useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import { Link } from "wouter";
import { get } from "../api/client";
import { monitorUrl } from "../api/queries";
import type { Attempts, Failure, Run } from "../api/types";
import { describePath, nodeAt, showing } from "../graph/levels";
import { runPage, useView } from "../shell/address";
import { Notice } from "../widgets/notice";
import { statusOf } from "../widgets/status";

const deepestChild = 8;

/** Follows a failure through Execute Pipeline activities to the one that began it. */
async function origin(run: Run, failure: Failure, depth = 0): Promise<{ run: Run; failure: Failure }> {
  if (depth < deepestChild && nodeAt(run.activities, failure.path)?.pipeline) {
    const { attempts } = await get<Attempts>(monitorUrl(["runs", run.runId, "activity"], { path: failure.path }));
    const childId = attempts.at(-1)?.childRunId;
    const child = childId ? await get<Run>(monitorUrl(["runs", childId])) : undefined;
    if (child?.cause) return origin(child, child.cause, depth + 1);
  }
  return { run, failure };
}

function ChiefFailure({ run, failure }: { run: Run; failure: Failure }) {
  const { data, isPending } = useQuery({
    queryKey: ["origin", run.runId, failure.path],
    queryFn: () => origin(run, failure),
    meta: { follows: [] },
  });
  const cause = data ?? { run, failure };
  const { view } = useView();
  const shown = cause.run.runId === run.runId && view.activity === failure.path;
  const failed = run.status === "Failed";
  return (
    <Notice tone={failed ? "bad" : "warn"}>
      <section className="cause" aria-label="Cause">
        <div>
          <p className="clip">
            <strong>{failed ? "Failed at " : "Succeeded after a failure at "}</strong>
            <Link href={runPage(run.runId, showing(failure.path))}>{describePath(failure.path)}</Link>
            {cause.run.runId !== run.runId && `, in ${cause.run.pipelineName} › ${describePath(cause.failure.path)}`}
          </p>
          <p className="clamp" title={cause.failure.message}>
            {cause.failure.message}
          </p>
        </div>
        {!isPending && !shown && (
          <Link className="button" href={runPage(cause.run.runId, showing(cause.failure.path))}>
            Show the cause
            <ArrowRight />
          </Link>
        )}
      </section>
    </Notice>
  );
}

export function Cause({ run }: { run: Run }) {
  const status = statusOf(run);
  if (status !== "Failed" && status !== "Handled") return null;
  if (run.cause) return <ChiefFailure run={run} failure={run.cause} />;
  return (
    run.message && (
      <Notice tone="bad">
        <p className="clamp" title={run.message}>
          {run.message}
        </p>
      </Notice>
    )
  );
}
