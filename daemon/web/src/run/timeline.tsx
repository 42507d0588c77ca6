import { Link } from "wouter";
import { useNow } from "../api/factory";
import type { ActivityList, ActivityRow } from "../api/types";
import { indexOf, levelOf, withoutIndex } from "../graph/levels";
import { useView } from "../shell/address";
import { moveFocus } from "../widgets/arrow_keys";
import { formatDuration, plural } from "../widgets/format";
import { Empty } from "../widgets/states";
import { isRunning, looks, StatusMark } from "../widgets/status";
import { Duration } from "../widgets/time";

interface Line {
  row: ActivityRow;
  depth: number;
  iteration?: number;
  attempt?: number;
}

/** Puts each container's activities under it, iteration by iteration, and otherwise keeps the order of starting. */
function outline(rows: ActivityRow[], level: string): Line[] {
  const attempts = Map.groupBy(rows, (row) => row.path);
  const children = Map.groupBy(rows, (row) => withoutIndex(levelOf(row.path)));
  const iterationOf = (row: ActivityRow) => indexOf(levelOf(row.path));
  const under = (parent: string, depth: number): Line[] =>
    (children.get(parent) ?? [])
      .toSorted((a, b) => (iterationOf(a) ?? 0) - (iterationOf(b) ?? 0))
      .flatMap((row) => {
        const tries = attempts.get(row.path) ?? [];
        const line = {
          row,
          depth,
          iteration: depth > 0 ? iterationOf(row) : undefined,
          attempt: tries.length > 1 ? tries.indexOf(row) + 1 : undefined,
        };
        return row === tries.at(-1) ? [line, ...under(row.path, depth + 1)] : [line];
      });
  return under(withoutIndex(level), 0);
}

const roundSteps = [
  1,
  2,
  5,
  10,
  20,
  50,
  100,
  200,
  500,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200].map((seconds) => seconds * 1000),
];

function ticks(span: number): number[] {
  const step = roundSteps.find((size) => span / size <= 5) ?? Math.ceil(span / 5 / 86_400_000) * 86_400_000;
  return Array.from({ length: Math.ceil((span * 0.9) / step) }, (_, index) => index * step);
}

export function Timeline({ list, level }: { list: ActivityList; level: string }) {
  const { view, href } = useView();
  const now = useNow();
  const ran = list.activities.filter((row) => row.status !== "Skipped" && row.status !== "Inactive");
  const skipped = list.activities.length - ran.length;
  const lines = outline(ran, level);
  if (lines.length === 0) return <Empty title="Nothing has run here" />;

  const startOf = (row: ActivityRow) => Date.parse(row.start);
  const lengthOf = (row: ActivityRow) => row.durationInMs ?? (isRunning(row.status) ? Math.max(0, now - startOf(row)) : 0);
  // What a rerun reused was run at another time, and would squeeze the rest into a sliver.
  const timed = ran.filter((row) => !row.reused);
  const origin = timed.reduce((least, row) => Math.min(least, startOf(row)), Infinity);
  const span = timed.reduce((most, row) => Math.max(most, startOf(row) + lengthOf(row) - origin), 1);
  const share = (ms: number) => `${(100 * ms) / span}%`;

  return (
    <section className="timeline" aria-label="Timeline" onKeyDown={moveFocus}>
      <div className="timeline-row axis">
        <span>Activity</span>
        <span className="track">
          {ticks(span).map((ms) => (
            <span key={ms} style={{ left: share(ms) }}>
              {ms === 0 ? "0" : formatDuration(ms).replace(/ 0 \w+$/, "")}
            </span>
          ))}
        </span>
        <span className="figure">Duration</span>
      </div>
      {lines.map(({ row, depth, iteration, attempt }, position) => {
        const selected = view.activity === row.path && (!view.attempt || view.attempt === String(row.ordinal));
        return (
          <Link
            key={row.ordinal}
            data-stop
            className="timeline-row"
            tabIndex={selected || position === 0 ? 0 : -1}
            aria-current={selected}
            href={href({ activity: row.path, attempt: attempt && row.ordinal })}
          >
            <span className="row" style={{ paddingLeft: depth * 14 }}>
              <StatusMark status={row.status} />
              {iteration !== undefined && <span className="muted number">[{iteration}]</span>}
              <span className="clip" title={row.name}>
                {row.name}
              </span>
              {attempt && <span className="tag">attempt {attempt}</span>}
            </span>
            <span className="track">
              {!row.reused && (
                <span
                  className={`bar ${looks[row.status].tone}`}
                  style={{ left: share(startOf(row) - origin), width: share(lengthOf(row)) }}
                />
              )}
            </span>
            <span className="figure muted">
              {row.reused ? "reused" : <Duration start={row.start} ms={row.durationInMs} status={row.status} />}
            </span>
          </Link>
        );
      })}
      {skipped > 0 && <p className="quiet">Left out: {plural(skipped, "skipped activity", "skipped activities")}.</p>}
      {list.omitted > 0 && (
        <p className="quiet">
          {plural(list.omitted, "more activity run")} not drawn. Open a loop in the graph to choose any iteration.
        </p>
      )}
    </section>
  );
}
