import { Link } from "wouter";
import { useIsDeleted } from "../api/factory";
import { useMonitor } from "../api/queries";
import type { Overview } from "../api/types";
import { RunButton } from "../definitions/run_form";
import { pipelinePage, runPage, runsPage, useView } from "../shell/address";
import { moveFocus } from "../widgets/arrow_keys";
import { SearchField } from "../widgets/fields";
import { formatCount, formatTime } from "../widgets/format";
import { Empty, Loaded } from "../widgets/states";
import { looks, StatusBadge, StatusMark, statusOf } from "../widgets/status";
import { Duration, Relative } from "../widgets/time";
import { Attention } from "./attention";

const firstRows = 40;

type Entry = Overview["pipelines"][number];

function PipelineRow({ name, runs }: Entry) {
  const [last] = runs;
  const isDeleted = useIsDeleted(name);
  return (
    <tr>
      <td title={name}>
        <Link className="strong" href={isDeleted ? runsPage({ pipeline: name }) : pipelinePage(name)}>
          {name}
        </Link>
      </td>
      <td>
        <div className="strip" onKeyDown={moveFocus}>
          {runs.map((run) => {
            const label = `${looks[statusOf(run)].label}, ${formatTime(run.runStart)}`;
            return (
              <Link
                key={run.runId}
                data-stop
                tabIndex={run === last ? 0 : -1}
                href={runPage(run.runId)}
                aria-label={label}
                title={label}
              >
                <StatusMark status={statusOf(run)} />
              </Link>
            );
          })}
        </div>
      </td>
      <td>{last ? <StatusBadge status={statusOf(last)} /> : <span className="muted">No runs</span>}</td>
      <td className="muted">{last && <Relative value={last.runStart} />}</td>
      <td className="muted figure">
        {last && <Duration start={last.runStart} ms={last.durationInMs} status={last.status} />}
      </td>
      <td className="figure">
        {last && (
          <Link className="lead" href={runsPage({ pipeline: name })} aria-label={`History of ${name}`}>
            History
          </Link>
        )}{" "}
        {isDeleted ? <span className="tag">Deleted</span> : <RunButton pipeline={name} />}
      </td>
    </tr>
  );
}

function Pipelines({ pipelines }: { pipelines: Entry[] }) {
  const { view, replace } = useView();
  const matching = pipelines
    .filter(({ name }) => name.toLowerCase().includes((view.search ?? "").toLowerCase()))
    // Not by recency, or rows would move under the pointer as runs start.
    .sort((a, b) => Number(b.runs.length > 0) - Number(a.runs.length > 0));
  const shown = view.all ? matching : matching.slice(0, firstRows);
  return (
    <section className="card" aria-label="Pipelines">
      <header>
        <h2>Pipelines</h2>
        <span className="count">{formatCount(pipelines.length)}</span>
        <span className="spacer" />
        <SearchField name="search" label="Find a pipeline" />
      </header>
      {shown.length === 0 ? (
        <Empty title={pipelines.length > 0 ? "No pipeline has that name" : "This factory has no pipelines"} />
      ) : (
        <div className="scroller">
          <table className="fixed wide">
            <thead>
              <tr>
                <th>Name</th>
                <th className="w-strip">Recent runs, newest first</th>
                <th className="w-status">Last run</th>
                <th className="w-figure">Started</th>
                <th className="w-figure figure">Duration</th>
                <th className="w-time figure">Actions</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((entry) => (
                <PipelineRow key={entry.name} {...entry} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {shown.length < matching.length && (
        <p className="quiet">
          <button className="link" onClick={() => replace({ all: "true" })}>
            Show all {formatCount(matching.length)}
          </button>
        </p>
      )}
    </section>
  );
}

export function OverviewPage() {
  const query = useMonitor<Overview>(["overview"], {}, { refetchInterval: 30_000 });
  return (
    <div className="page">
      <title>Overview · weir</title>
      <header className="page-header">
        <h1>Overview</h1>
      </header>
      <Loaded query={query}>
        {(overview) => (
          <>
            <Attention overview={overview} />
            <Pipelines pipelines={overview.pipelines} />
          </>
        )}
      </Loaded>
    </div>
  );
}
