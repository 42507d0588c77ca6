import { ChartNoAxesGantt, Workflow } from "lucide-react";
import { Link } from "wouter";
import { useMonitor } from "../api/queries";
import type { ActivityList, ActivityNode, ActivityRow, Run } from "../api/types";
import { ActivityGraph, type Decoration } from "../graph/activity_graph";
import { Branches, keepFocus, LevelBar } from "../graph/level_bar";
import { chooseBlock, indexOf, isLoop, nodeAt, showing, trail, withoutIndex } from "../graph/levels";
import { useView } from "../shell/address";
import { formatTime, plural } from "../widgets/format";
import { Loaded } from "../widgets/states";
import { looks, StatusBadge } from "../widgets/status";
import { Duration } from "../widgets/time";
import { ExpressionBox } from "./expression_box";
import { FirstIteration, IterationPicker } from "./iterations";
import { Timeline } from "./timeline";

/** A card has room for one figure: the most telling. */
function figureOf(last: ActivityRow, attempts: number) {
  if (last.retryAt) return `retry ${formatTime(last.retryAt).slice(11)}`;
  if (last.reused) return "reused";
  if (last.standIn) return "stand-in";
  if (attempts > 1) return `attempt ${attempts}`;
  if (last.rows !== null) return plural(last.rows, "row");
  return <Duration start={last.start} ms={last.durationInMs} status={last.status} />;
}

function decoration(node: ActivityNode, attempts: ActivityRow[]): Decoration {
  const last = attempts.at(-1);
  if (!last || last.status === "Skipped" || last.status === "Inactive") {
    return { faint: true, detail: <StatusBadge status={last?.status ?? (node.inactive ? "Inactive" : "NotRun")} /> };
  }
  return {
    tone: looks[last.status].tone,
    detail: (
      <>
        <StatusBadge status={last.status} />
        <span className="clip">{figureOf(last, attempts.length)}</span>
      </>
    ),
  };
}

function Level({ run, level, container }: { run: Run; level: string; container?: ActivityNode }) {
  const { view } = useView();
  return (
    <Loaded query={useMonitor<ActivityList>(["runs", run.runId, "activities"], { in: level })}>
      {(list) => {
        if (view.view === "timeline") return <Timeline list={list} level={level} />;
        const direct = list.activities.filter((row) => row.direct);
        const attempts = Map.groupBy(direct, (row) => row.path);
        const blocks = container?.blocks ?? [];
        const taken = blocks.find(({ activities }) => activities.some(({ step }) => attempts.has(`${level}/${step}`)));
        const block = chooseBlock(blocks, view.branch, nodeAt(run.activities, view.activity ?? ""), taken);
        return (
          <>
            <Branches blocks={blocks} shown={block} taken={taken} />
            <ActivityGraph
              key={block?.label}
              activities={block?.activities ?? run.activities}
              level={level}
              decorate={(node, path) => decoration(node, attempts.get(path) ?? [])}
            />
          </>
        );
      }}
    </Loaded>
  );
}

/** The graph or the timeline of one level of a run, with the means to move between levels. */
export function Stage({ run }: { run: Run }) {
  const { view, href } = useView();
  const crumbs = trail(run.activities, view.in ?? "").filter(({ node }) => node.blocks.length > 0);
  const { node: container, level = "" } = crumbs.at(-1) ?? {};
  const loop = container && isLoop(container) ? withoutIndex(level) : undefined;
  const index = indexOf(level);
  const timeline = view.view === "timeline";
  return (
    <div className="stage">
      <LevelBar root={run.pipelineName} crumbs={crumbs}>
        <nav className="segmented" aria-label="View">
          <Link href={href({ view: null, ...(view.activity && showing(view.activity)) })} aria-current={!timeline}>
            <Workflow />
            Graph
          </Link>
          <Link href={href({ view: "timeline" })} aria-current={timeline}>
            <ChartNoAxesGantt />
            Timeline
          </Link>
        </nav>
      </LevelBar>
      <div className="stage-body" key={withoutIndex(level)} tabIndex={-1} ref={level ? keepFocus : undefined}>
        {loop && index === undefined ? (
          <FirstIteration runId={run.runId} loop={loop} />
        ) : (
          <>
            {loop && <IterationPicker runId={run.runId} loop={loop} current={index ?? 0} />}
            <div className="column">
              <Level run={run} level={level} container={container} />
            </div>
          </>
        )}
      </div>
      <ExpressionBox runId={run.runId} level={level} />
    </div>
  );
}
