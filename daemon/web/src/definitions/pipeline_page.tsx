import { ArrowRight } from "lucide-react";
import { Link } from "wouter";
import { asText } from "../api/json";
import { useMonitor } from "../api/queries";
import type { Access, ActivityNode, Pipeline } from "../api/types";
import { ActivityGraph } from "../graph/activity_graph";
import { Branches, keepFocus, LevelBar } from "../graph/level_bar";
import { chooseBlock, descendants, entering, levelOf, nodeAt, trail } from "../graph/levels";
import { dataFlowPage, pipelinePage, runsPage, useView } from "../shell/address";
import { plural } from "../widgets/format";
import { LastGood } from "../widgets/last_good";
import { NameRow } from "../widgets/name_row";
import { Panel } from "../widgets/panel";
import { JsonWithSql } from "../widgets/sql";
import { Loaded } from "../widgets/states";
import { FindingCounts, findingDecoration, Findings, Needs, tally } from "./findings";
import { RunButton } from "./run_form";

/** A container answers for what is inside it, which is out of sight. */
function findingsAt(pipeline: Pipeline, node: ActivityNode) {
  const names = new Set(descendants([node]).map((inner) => inner.node.name));
  return pipeline.findings.filter(({ activity }) => activity !== null && names.has(activity));
}

function useLocator(pipeline: Pipeline) {
  const { href } = useView();
  const all = descendants(pipeline.activities);
  return (name: string) => {
    const path = all.find(({ node }) => node.name === name)?.path;
    return path && href({ ...entering(levelOf(path)), activity: path });
  };
}

function Accesses({ title, accesses }: { title: string; accesses: Access[] }) {
  if (accesses.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <dl className="pairs">
        {accesses.map(({ linkedService, name }, index) => (
          <div key={index}>
            <dt>{linkedService ?? "Web"}</dt>
            <dd className="clamp">
              <code>{name}</code>
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

function PipelinePanel({ pipeline }: { pipeline: Pipeline }) {
  const { description, needs, findings, parameters } = pipeline;
  const locate = useLocator(pipeline);
  return (
    <Panel label="Pipeline details" title="This pipeline" subtitle="Select an activity to see its settings.">
      {description && <p className="prose">{description}</p>}
      <Findings findings={findings} locate={locate} />
      {/* Errors are needs too, and would be listed twice. */}
      {tally(findings).errors === 0 && <Needs needs={needs} tone="info" />}
      <section>
        <h3>Parameters</h3>
        {parameters.length === 0 && <p className="muted">None.</p>}
        <dl className="pairs">
          {parameters.map(({ name, type, defaultValue }) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd className="clamp">
                <span className="tag lead">{type}</span>
                {defaultValue !== undefined && <code>{asText(defaultValue)}</code>}
              </dd>
            </div>
          ))}
        </dl>
      </section>
      <Accesses title="Reads" accesses={pipeline.reads} />
      <Accesses title="Writes" accesses={pipeline.writes} />
    </Panel>
  );
}

function SettingsPanel({ pipeline, node, path }: { pipeline: Pipeline; node: ActivityNode; path: string }) {
  const { href, go } = useView();
  const locate = useLocator(pipeline);
  return (
    <Panel
      label="Activity"
      title={node.name}
      subtitle={node.inactive ? `${node.type}, inactive` : node.type}
      close={() => go({ activity: null })}
    >
      {node.description && <p className="prose">{node.description}</p>}
      <Findings
        findings={findingsAt(pipeline, node)}
        locate={(name) => (name === node.name ? undefined : locate(name))}
      />
      <div className="row wrap">
        {node.blocks.length > 0 && (
          <Link className="button" href={href(entering(path))}>
            Look inside
            <ArrowRight />
          </Link>
        )}
        {node.pipeline && (
          <Link className="button" href={pipelinePage(node.pipeline)}>
            <span className="clip">Open {node.pipeline}</span>
            <ArrowRight />
          </Link>
        )}
        {node.dataFlow && (
          <Link className="button" href={dataFlowPage(node.dataFlow)}>
            <span className="clip">Open {node.dataFlow}</span>
            <ArrowRight />
          </Link>
        )}
      </div>
      <JsonWithSql title="Settings" value={node.settings} />
    </Panel>
  );
}

function Definition({ pipeline }: { pipeline: Pipeline }) {
  const { view } = useView();
  const { name, activities } = pipeline;
  const crumbs = trail(activities, view.in ?? "").filter(({ node }) => node.blocks.length > 0);
  const { node: container, level = "" } = crumbs.at(-1) ?? {};
  const path = view.activity ?? "";
  const selected = nodeAt(activities, path);
  const blocks = container?.blocks ?? [];
  const block = chooseBlock(blocks, view.branch, selected);
  const decorate = (node: ActivityNode) => ({
    faint: node.inactive,
    ...findingDecoration(node.inactive ? "Inactive" : node.type, findingsAt(pipeline, node)),
  });
  return (
    <div className="workspace">
      <title>{`${name} · weir`}</title>
      <header className="page-header">
        <div className="heading">
          <NameRow name={name}>
            <FindingCounts {...tally(pipeline.findings)} />
          </NameRow>
          <p className="facts">
            <code>{pipeline.file}</code>
            <span>{plural(descendants(activities).length, "activity", "activities")}</span>
          </p>
        </div>
        <Link className="button" href={runsPage({ pipeline: name })}>
          History
        </Link>
        <RunButton primary pipeline={name} />
      </header>
      <LastGood since={pipeline.lastGoodSince}>
        The graph is of the broken file. What runs is the last good version, whose parameters are listed.
      </LastGood>
      <div className="split">
        <div className="stage">
          <LevelBar root={name} crumbs={crumbs} />
          <div className="column" key={level} tabIndex={-1} ref={level ? keepFocus : undefined}>
            <Branches blocks={blocks} shown={block} />
            <ActivityGraph
              key={block?.label}
              activities={block?.activities ?? activities}
              level={level}
              decorate={decorate}
            />
          </div>
        </div>
        {selected ? (
          <SettingsPanel key={path} pipeline={pipeline} node={selected} path={path} />
        ) : (
          <PipelinePanel pipeline={pipeline} />
        )}
      </div>
    </div>
  );
}

export function PipelinePage({ name }: { name: string }) {
  const query = useMonitor<Pipeline>(["pipelines", name], {}, { follows: ["definitions"] });
  return <Loaded query={query}>{(pipeline) => <Definition pipeline={pipeline} />}</Loaded>;
}
