import { ArrowRight, Ban, RotateCcw } from "lucide-react";
import { Link } from "wouter";
import { repeatFirings, steerFiring } from "../api/actions";
import type { Firing } from "../api/types";
import { runPage, useView } from "../shell/address";
import { Action } from "../widgets/action";
import { plural } from "../widgets/format";
import { gist } from "../widgets/gist";
import { Notice } from "../widgets/notice";
import { Pairs } from "../widgets/pairs";
import { Panel } from "../widgets/panel";
import { StatusBadge } from "../widgets/status";
import { Time } from "../widgets/time";

export function FiringTable({ firings }: { firings: Firing[] }) {
  const { view, href } = useView();
  const hasFiles = firings.some(({ file }) => file);
  return (
    <table className="fixed" aria-label="Firings">
      <thead>
        <tr>
          <th className="w-status">Status</th>
          <th className="w-time">Due</th>
          {hasFiles && <th>File</th>}
          <th>Runs</th>
          <th>Message</th>
        </tr>
      </thead>
      <tbody>
        {firings.map(({ id, status, scheduled, runs, message, file }) => (
          <tr key={id} aria-current={id === view.firing}>
            <td>
              <StatusBadge status={status} />
            </td>
            <td>
              <Link href={href({ firing: id })}>
                <Time value={scheduled} />
              </Link>
            </td>
            {hasFiles && (
              <td title={file ?? undefined}>
                <code>{file}</code>
              </td>
            )}
            <td>
              {Object.entries(runs).map(([pipeline, runId]) => (
                <Link key={runId} className="lead" href={runPage(runId)}>
                  {pipeline}
                </Link>
              ))}
            </td>
            <td className="muted" title={message}>
              {gist(message)}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function FiringAction({ trigger, firing: { id, status, runs, canCancel } }: { trigger: string; firing: Firing }) {
  if (canCancel)
    return (
      <Action act={() => steerFiring(trigger, id, "cancel")}>
        <Ban />
        Cancel
      </Action>
    );
  // A slot's run is cancelled on its own page.
  if (status === "Running") return null;

  const question = {
    title: "Repeat finished work?",
    detail: "This starts a new run from the first activity. A sink that appends may get the same rows a second time.",
    decline: "Leave it",
  };
  const hasRun = Object.keys(runs).length > 0;
  return (
    <Action act={() => steerFiring(trigger, id, "rerun")} question={hasRun ? question : undefined}>
      <RotateCcw />
      Fire again
    </Action>
  );
}

export function FiringPanel({ trigger, firing }: { trigger: string; firing: Firing }) {
  const { go } = useView();
  const { status, message, windowStart, windowEnd, file } = firing;
  // Until it has fired again, its runs are those of the last time.
  const runs = status.startsWith("Waiting") ? "earlier run" : "run";
  return (
    <Panel label="Firing" title={windowStart ? "Window" : "Firing"} close={() => go({ firing: null })}>
      <p>
        <StatusBadge status={status} />
      </p>
      <Pairs
        pairs={[
          ["File", file && <code>{file}</code>],
          ["From", windowStart && <Time value={windowStart} />],
          ["To", windowEnd && <Time value={windowEnd} />],
          ["Due", <Time key="due" value={firing.scheduled} />],
          ["Attempts", firing.attempts],
        ]}
      />
      {message && <Notice tone={status === "Failed" ? "bad" : "info"}>{gist(message)}</Notice>}
      <div className="row wrap">
        <FiringAction trigger={trigger} firing={firing} />
      </div>
      <div className="row wrap">
        {Object.entries(firing.runs).map(([pipeline, runId]) => (
          <Link key={runId} className="button" href={runPage(runId)}>
            <span className="clip">
              Open the {runs} of {pipeline}
            </span>
            <ArrowRight />
          </Link>
        ))}
      </div>
    </Panel>
  );
}

/** Fires every missed slot again, or every failed window. */
export function RepeatAll({ trigger, status, count }: { trigger: string; status: "Missed" | "Failed"; count: number }) {
  const subject = plural(count, status === "Missed" ? "missed slot" : "failed firing");
  const question = {
    title: `Fire ${subject}?`,
    detail: "Each starts a new run from the first activity, oldest first, with today's definitions.",
    decline: "Leave them",
  };
  return (
    <Action act={() => repeatFirings(trigger, status)} question={question}>
      <RotateCcw />
      Fire {subject}
    </Action>
  );
}
