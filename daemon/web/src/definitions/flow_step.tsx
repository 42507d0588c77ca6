import { Table2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { DataFlow, Finding, FlowParameter, FlowStep } from "../api/types";
import { useView } from "../shell/address";
import { Code } from "../widgets/code";
import { Pairs } from "../widgets/pairs";
import { Panel } from "../widgets/panel";
import { Findings } from "./findings";
import { StepPreview } from "./step_preview";

export function FlowParameters({ parameters }: { parameters: FlowParameter[] }) {
  if (parameters.length === 0) return null;
  return (
    <section aria-label="Parameters">
      <h3>The flow&apos;s parameters</h3>
      <Pairs
        pairs={parameters.map(({ name, type, defaultValue }) => [
          name,
          <>
            <span className="tag lead">{type}</span>
            <code>{defaultValue}</code>
          </>,
        ])}
      />
    </section>
  );
}

function Inputs({ inputs }: { inputs: FlowStep["inputs"] }) {
  const { href } = useView();
  if (inputs.length === 0) return null;
  const roleOf = (index: number) => {
    if (inputs.length === 1) return "From";
    return index === 0 ? "Primary" : "Other";
  };
  return (
    <section aria-label="Inputs">
      <h3>Inputs</h3>
      <Pairs
        pairs={inputs.map(({ step, branch }, index) => [
          roleOf(index),
          <Link key={index} href={href({ step })}>
            {branch ? `${step}@${branch}` : step}
          </Link>,
        ])}
      />
    </section>
  );
}

function Branches({ branches }: { branches: FlowStep["branches"] }) {
  if (branches.length === 0) return null;
  const isSplit = branches.some(({ condition }) => condition !== null);
  const unconditional = isSplit ? "Rows that meet no condition" : "An output";
  return (
    <section aria-label="Branches">
      <h3>Branches</h3>
      <Pairs
        pairs={branches.map(({ name, condition }) => [name, condition ? <code>{condition}</code> : unconditional])}
      />
    </section>
  );
}

export function StepPanel({ flow, step, findings }: { flow: DataFlow; step: FlowStep; findings: Finding[] }) {
  const { go } = useView();
  const [previewed, setPreviewed] = useState<string>();
  const outputs = step.branches.length > 0 ? step.branches.map(({ name }) => `${step.name}@${name}`) : [step.name];
  return (
    <Panel label="Step" title={step.name} subtitle={step.type} close={() => go({ step: null })}>
      {step.description && <p className="prose">{step.description}</p>}
      <Findings findings={findings} />
      <Pairs
        pairs={[
          ["Dataset", step.dataset],
          ["Linked service", step.linkedService],
          ["Table", step.table && <code>{step.table}</code>],
          ["Path", step.path && <code>{step.path}</code>],
        ]}
      />
      <Inputs inputs={step.inputs} />
      <Branches branches={step.branches} />
      <div className="row wrap">
        {outputs.map((output) => (
          <button key={output} className="button" onClick={() => setPreviewed(output)}>
            <Table2 />
            <span className="clip">{outputs.length > 1 ? `Preview ${output}` : "Preview rows"}</span>
          </button>
        ))}
      </div>
      <Code title="Script" text={step.script} language="text" />
      <FlowParameters parameters={flow.parameters} />
      {previewed && <StepPreview flow={flow} step={previewed} close={() => setPreviewed(undefined)} />}
    </Panel>
  );
}
