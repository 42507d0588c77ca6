import { ArrowRight, Table2 } from "lucide-react";
import { Link } from "wouter";
import { useMonitor } from "../api/queries";
import type { ActivityNode, Attempt, Attempts, Run } from "../api/types";
import { describePath, entering, levelOf, nodeAt, showing } from "../graph/levels";
import { dataFlowPage, runPage, useView } from "../shell/address";
import { Code, JsonCode } from "../widgets/code";
import { Notice } from "../widgets/notice";
import { Panel } from "../widgets/panel";
import { JsonWithSql } from "../widgets/sql";
import { Loaded } from "../widgets/states";
import { hasEnded, StatusBadge, StatusMark } from "../widgets/status";
import { Duration, Time } from "../widgets/time";
import { Cells } from "./cells";
import { Rerun } from "./rerun";
import { RowCounts } from "./row_counts";
import { RowPreview } from "./row_preview";

function AttemptPicker({ attempts, shown }: { attempts: Attempt[]; shown?: Attempt }) {
  const { href } = useView();
  if (attempts.length < 2) return null;
  return (
    <nav className="row wrap" aria-label="Attempts">
      {attempts.map((attempt, index) => (
        <Link
          key={attempt.ordinal}
          className="button"
          aria-current={attempt === shown}
          href={href({ attempt: attempt.ordinal })}
        >
          <StatusMark status={attempt.status} />
          Attempt {index + 1}
        </Link>
      ))}
    </nav>
  );
}

function Outcome({ attempt, path }: { attempt: Attempt; path: string }) {
  const { error, reusedFromRunId } = attempt;
  return (
    <>
      <p className="facts">
        <StatusBadge status={attempt.status} />
        <Time value={attempt.activityRunStart} />
        <Duration start={attempt.activityRunStart} ms={attempt.durationInMs} status={attempt.status} />
      </p>
      {attempt.retryAt && (
        <Notice tone="info">
          This attempt failed. The next is due at <Time value={attempt.retryAt} />.
        </Notice>
      )}
      {error?.message && (
        <Notice tone="bad">
          <section aria-label="Error">
            <strong>Error {error.errorCode}</strong>
            <p className="prose">{error.message}</p>
          </section>
        </Notice>
      )}
      {attempt.standIn && <Notice tone="info">A stand-in gave this result. The activity itself did not run.</Notice>}
      {reusedFromRunId && (
        <Notice tone="info">
          Not run again: this result is from <Link href={runPage(reusedFromRunId, showing(path))}>an earlier run</Link>.
        </Notice>
      )}
      <RowCounts output={attempt.output} />
    </>
  );
}

function Documents({ attempt, node }: { attempt?: Attempt; node?: ActivityNode }) {
  const { view, href } = useView();
  const details = attempt?.error?.details;
  const hasDetails = details && !(Array.isArray(details) && details.length === 0);
  const none = <p className="muted">None was recorded.</p>;
  const tabs = [
    attempt?.cells && { name: "Cells", content: <Cells cells={attempt.cells} /> },
    attempt && {
      name: "Input",
      content: (
        <>
          {attempt.sourceSql && <Code title="SQL: source" text={attempt.sourceSql} language="sql" />}
          {attempt.input === null ? none : <JsonWithSql title="Resolved input" value={attempt.input} />}
        </>
      ),
    },
    attempt && {
      name: "Output",
      content: attempt.output === null ? none : <JsonCode title="Output" value={attempt.output} />,
    },
    hasDetails ? { name: "Error", content: <JsonCode title="Error details" value={details} /> } : undefined,
    node && { name: "Settings", content: <JsonWithSql title="As written" value={node.settings} /> },
  ].filter((tab) => tab !== undefined);
  const shown = tabs.find(({ name }) => name.toLowerCase() === view.tab) ?? tabs[0];
  return (
    <>
      <nav className="tabs" aria-label="Activity data">
        {tabs.map((tab) => (
          <Link key={tab.name} replace href={href({ tab: tab.name.toLowerCase() })} aria-current={tab === shown}>
            {tab.name}
          </Link>
        ))}
      </nav>
      <div className="stack" key={shown?.name}>
        {shown?.content}
      </div>
    </>
  );
}

export function ActivityPanel({ run, path }: { run: Run; path: string }) {
  const { view, href, go, replace } = useView();
  const node = nodeAt(run.activities, path);
  const name = node?.name ?? describePath(path);
  const level = levelOf(path);
  const query = useMonitor<Attempts>(
    ["runs", run.runId, "activity"],
    { path },
    { isFinal: ({ attempts }) => attempts.at(-1)?.status === "Succeeded" },
  );
  return (
    <Panel
      label="Activity"
      title={name}
      subtitle={[node?.type, describePath(level)].filter(Boolean).join(" in ")}
      close={() => go({ activity: null, attempt: null })}
    >
      <Loaded query={query}>
        {({ attempts }) => {
          const attempt = attempts.find(({ ordinal }) => String(ordinal) === view.attempt) ?? attempts.at(-1);
          return (
            <>
              <AttemptPicker attempts={attempts} shown={attempt} />
              {attempt ? (
                <Outcome attempt={attempt} path={path} />
              ) : (
                <p>
                  <StatusBadge status="NotRun" />
                </p>
              )}
              <div className="row wrap">
                {attempt?.childRunId && (
                  <Link className="button" href={runPage(attempt.childRunId)}>
                    Open the child run
                    <ArrowRight />
                  </Link>
                )}
                {node && node.blocks.length > 0 && (
                  <Link className="button" href={href(entering(path))}>
                    Look inside
                    <ArrowRight />
                  </Link>
                )}
                {attempt?.written.map((label, sink, all) => (
                  <Link key={sink} className="button" href={href({ sink })}>
                    <Table2 />
                    {all.length > 1 ? `Preview ${label}` : "Preview rows"}
                  </Link>
                ))}
                {node?.dataFlow && (
                  <Link className="button" href={dataFlowPage(node.dataFlow)}>
                    Data flow
                    <ArrowRight />
                  </Link>
                )}
                {node && level === "" && hasEnded(run.status) && (
                  <Rerun run={run} from={{ startActivityName: node.name }}>
                    Rerun from here
                  </Rerun>
                )}
              </div>
              <Documents attempt={attempt} node={node} />
              {attempt && view.sink && (
                <RowPreview
                  runId={run.runId}
                  ordinal={attempt.ordinal}
                  sink={view.sink}
                  activity={name}
                  close={() => replace({ sink: null })}
                />
              )}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
