import { CircleX, Pause, Play } from "lucide-react";
import { Fragment } from "react";
import { Link } from "wouter";
import { switchTrigger } from "../api/actions";
import { useFactory } from "../api/factory";
import type { Trigger } from "../api/types";
import { address, pipelinePage } from "../shell/address";
import { Action } from "../widgets/action";
import { formatCount } from "../widgets/format";
import { Notice } from "../widgets/notice";

const typeNames = new Map([
  ["ScheduleTrigger", "Schedule"],
  ["TumblingWindowTrigger", "Tumbling window"],
  ["BlobEventsTrigger", "Blob events"],
]);

export const typeName = ({ type }: Trigger) => typeNames.get(type) ?? type;

export function TriggerState({ trigger }: { trigger: Trigger }) {
  if (trigger.obstacle)
    return (
      <span className="badge bad" title={trigger.obstacle}>
        <CircleX />
        Cannot fire
      </span>
    );
  return trigger.started ? (
    <span className="badge good">
      <Play />
      Started
    </span>
  ) : (
    <span className="badge idle">
      <Pause />
      Stopped
    </span>
  );
}

/** The firings that someone should look at, each kind as a link to its list. */
export function Troubles({ trigger: { name, counts } }: { trigger: Trigger }) {
  const kinds = [
    { status: "Failed", tone: "bad" },
    { status: "Missed", tone: "warn" },
  ] as const;
  return kinds.map(({ status, tone }) => {
    const count = counts[status] ?? 0;
    return (
      count > 0 && (
        <Link key={status} className={`tag ${tone}`} href={address(["triggers", name], { status })}>
          {formatCount(count)} {status.toLowerCase()}
        </Link>
      )
    );
  });
}

export function TriggerSwitch({ trigger: { name, started, type } }: { trigger: Trigger }) {
  // It has never loaded, so there is nothing to start.
  if (!type) return null;
  const verb = started ? "Stop" : "Start";
  return (
    <Action label={`${verb} ${name}`} act={() => switchTrigger(name, started ? "stop" : "start")}>
      {started ? <Pause /> : <Play />}
      {verb}
    </Action>
  );
}

export function PipelineLinks({ names }: { names: string[] }) {
  return names.map((name, index) => (
    <Fragment key={index}>
      {index > 0 && ", "}
      <Link href={pipelinePage(name)}>{name}</Link>
    </Fragment>
  ));
}

export function NotFiring() {
  if (useFactory().data?.fires !== false) return null;
  return (
    <Notice tone="info">
      This is <code>weir ui</code>, so no trigger fires from here. Starting or stopping one takes effect under{" "}
      <code>weir serve</code>.
    </Notice>
  );
}
