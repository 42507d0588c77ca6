import { Filter, GitBranch, LogIn, LogOut, Merge, Sigma, SquareFunction, type LucideIcon } from "lucide-react";
import { useMonitor } from "../api/queries";
import type { DataFlow } from "../api/types";
import { Canvas } from "../graph/canvas";
import type { Card } from "../graph/card";
import { useView } from "../shell/address";
import { plural } from "../widgets/format";
import { NameRow } from "../widgets/name_row";
import { Panel } from "../widgets/panel";
import { Empty, Loaded } from "../widgets/states";
import { FindingCounts, findingDecoration, Findings, tally } from "./findings";
import { FlowParameters, StepPanel } from "./flow_step";

const icons = new Map<string, LucideIcon>(
  Object.entries({
    source: LogOut,
    sink: LogIn,
    filter: Filter,
    split: GitBranch,
    join: Merge,
    lookup: Merge,
    exists: Merge,
    union: Merge,
    aggregate: Sigma,
    window: Sigma,
  }),
);

function Definition({ flow }: { flow: DataFlow }) {
  const { view, href, go } = useView();
  const { name, steps, findings } = flow;
  const findingsAt = (step: string) => findings.filter(({ activity }) => activity === step);
  const selected = steps.find((step) => step.name === view.step);
  const cards = steps.map((step, index): Card => ({
    id: `card${index}`,
    name: step.name,
    type: step.type,
    Icon: icons.get(step.type) ?? SquareFunction,
    selected: step === selected,
    select: () => go({ step: step.name }),
    ...findingDecoration(step.type, findingsAt(step.name)),
  }));
  const byName = new Map(cards.map((card) => [card.name.toLowerCase(), card]));
  const links = cards.flatMap((to, index) =>
    (steps[index]?.inputs ?? []).flatMap(({ step, branch }) => {
      const from = byName.get(step.toLowerCase());
      return from && from !== to ? [{ from: from.id, to: to.id, kind: "Flow", label: branch ?? "" }] : [];
    }),
  );
  return (
    <div className="workspace">
      <title>{`${name} · weir`}</title>
      <header className="page-header">
        <div className="heading">
          <NameRow name={name}>
            <FindingCounts {...tally(findings)} />
          </NameRow>
          <p className="facts">
            <code>{flow.file}</code>
            <span>{plural(steps.length, "step")}</span>
          </p>
        </div>
      </header>
      <div className="split">
        <div className="stage">
          {cards.length > 0 ? <Canvas cards={cards} links={links} /> : <Empty title="There are no steps to draw" />}
        </div>
        {selected ? (
          <StepPanel key={selected.name} flow={flow} step={selected} findings={findingsAt(selected.name)} />
        ) : (
          <Panel label="Data flow details" title="This data flow" subtitle="Select a step to see its settings and its rows.">
            {flow.description && <p className="prose">{flow.description}</p>}
            <Findings findings={findings} locate={(step) => href({ step })} />
            {findings.length === 0 && <p className="muted">Validation found nothing.</p>}
            <FlowParameters parameters={flow.parameters} />
          </Panel>
        )}
      </div>
    </div>
  );
}

export function DataFlowPage({ name }: { name: string }) {
  const query = useMonitor<DataFlow>(["dataflows", name], {}, { follows: ["definitions"] });
  return <Loaded query={query}>{(flow) => <Definition flow={flow} />}</Loaded>;
}
