import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFactory } from "../api/factory";
import type { Overview, RunSummary } from "../api/types";
import { runPage, runsPage, triggerPage } from "../shell/address";
import { formatCount, formatMinute } from "../widgets/format";
import { gist } from "../widgets/gist";
import { hasEnded, StatusMark, statusOf } from "../widgets/status";
import { Duration, Relative } from "../widgets/time";

function Tile({
  title,
  count,
  all,
  empty,
  children,
}: {
  title: string;
  count?: number;
  all: string;
  empty: string;
  children: ReactNode[];
}) {
  return (
    <section className="card tile" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {count ? <span className="count">{formatCount(count)}</span> : null}
        <span className="spacer" />
        {children.length > 0 && (
          <Link href={all} aria-label={`See all: ${title}`}>
            See all
          </Link>
        )}
      </header>
      {children.length > 0 ? <ul className="entries">{children}</ul> : <p className="quiet">{empty}</p>}
    </section>
  );
}

function entry(run: RunSummary, earlier = 0) {
  return (
    <li key={run.runId}>
      <StatusMark status={statusOf(run)} />
      <div>
        <div className="row">
          <Link className="strong clip" href={runPage(run.runId)} title={run.pipelineName}>
            {run.pipelineName}
          </Link>
          {earlier > 0 && (
            <Link className="tag" href={runsPage({ pipeline: run.pipelineName, status: statusOf(run) })}>
              and {formatCount(earlier)} earlier
            </Link>
          )}
        </div>
        {run.message && (
          <p className="muted clamp" title={run.message}>
            {gist(run.message)}
          </p>
        )}
      </div>
      <span className="muted">
        {run.status === "Queued" && "Queued"}
        {hasEnded(run.status) ? (
          <Relative value={run.runEnd ?? run.runStart} />
        ) : (
          <Duration start={run.runStart} ms={null} status={run.status} />
        )}
      </span>
    </li>
  );
}

export function Attention({ overview }: { overview: Overview }) {
  const fires = useFactory().data?.fires ?? true;
  return (
    <div className="tiles">
      <div className="stack">
        <Tile
          title="Failed"
          count={overview.failed.length}
          all={runsPage({ status: "Failed" })}
          empty="No failure is waiting for a rerun."
        >
          {overview.failed.map((run) => entry(run, run.earlier))}
        </Tile>
        {overview.handled.length > 0 && (
          <Tile title="Succeeded after a handled failure" all={runsPage({ status: "Handled" })} empty="">
            {overview.handled.map((run) => entry(run, run.earlier))}
          </Tile>
        )}
      </div>
      <Tile
        title="Running"
        count={overview.runningCount}
        all={runsPage({ status: "Unended", children: "true" })}
        empty="Nothing is running."
      >
        {overview.running.map((run) => entry(run))}
      </Tile>
      <Tile
        title={fires ? "Fires next" : "Due next, under weir serve"}
        all="/triggers"
        empty="No started trigger is due."
      >
        {overview.next.map(({ trigger, time, pipelines }) => (
          <li key={trigger + time}>
            <div>
              <Link className="strong clip" href={triggerPage(trigger)}>
                {trigger}
              </Link>
              <p className="muted clip" title={pipelines.join(", ")}>
                {formatMinute(time)} · {pipelines.join(", ")}
              </p>
            </div>
            <span className="muted">
              <Relative value={time} />
            </span>
          </li>
        ))}
      </Tile>
    </div>
  );
}
