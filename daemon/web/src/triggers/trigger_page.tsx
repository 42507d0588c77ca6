import { Link } from "wouter";
import { useMonitor } from "../api/queries";
import type { TriggerHistory } from "../api/types";
import { runsPage, useView } from "../shell/address";
import { FilterField, type Choice } from "../widgets/fields";
import { LastGood } from "../widgets/last_good";
import { Notice } from "../widgets/notice";
import { NameRow } from "../widgets/name_row";
import { Pager } from "../widgets/pager";
import { Pairs } from "../widgets/pairs";
import { Panel } from "../widgets/panel";
import { Empty, Loaded } from "../widgets/states";
import { looks } from "../widgets/status";
import { Relative, Time } from "../widgets/time";
import { FiringPanel, FiringTable, RepeatAll } from "./firings";
import { NotFiring, PipelineLinks, TriggerState, TriggerSwitch, Troubles, typeName } from "./trigger_parts";
import { WindowGrid } from "./window_grid";

const statuses = ["Failed", "Missed", "Succeeded", "Running", "Waiting", "WaitingOnDependency", "Cancelled"] as const;

function NextFirings({ trigger: { next, started, recurrence } }: { trigger: TriggerHistory }) {
  return (
    <Panel
      label="Next firings"
      title="Next firings"
      subtitle={started || next.length === 0 ? undefined : "If the trigger is started."}
    >
      {next.length === 0 && <p className="muted">None is scheduled.</p>}
      <ul className="entries">
        {next.map((time) => (
          <li key={time}>
            <div>
              <Time value={time} />
            </div>
            <span className="muted">
              <Relative value={time} />
            </span>
          </li>
        ))}
      </ul>
      {recurrence.length > 0 && (
        <section aria-label="Recurrence">
          <h3>When it fires</h3>
          <Pairs pairs={recurrence} />
        </section>
      )}
    </Panel>
  );
}

function History({ trigger }: { trigger: TriggerHistory }) {
  const { view } = useView();
  const { name, firings, counts } = trigger;
  const selected = [...firings, trigger.selected].find((firing) => firing?.id === view.firing);
  const windows = firings.length > 0 && firings.every(({ windowStart }) => windowStart);
  return (
    <div className="workspace">
      <title>{`${name} · weir`}</title>
      <header className="page-header">
        <div className="heading">
          <NameRow name={name}>
            <TriggerState trigger={trigger} />
          </NameRow>
          <p className="facts">
            <span>{typeName(trigger)}</span>
            {trigger.pipelines.length > 0 && (
              <span>
                Runs <PipelineLinks names={trigger.pipelines} />
              </span>
            )}
            <Troubles trigger={trigger} />
          </p>
        </div>
        {counts.Missed && <RepeatAll trigger={name} status="Missed" count={counts.Missed} />}
        {counts.Failed && <RepeatAll trigger={name} status="Failed" count={counts.Failed} />}
        <Link className="button" href={runsPage({ trigger: name })}>
          Its runs
        </Link>
        <TriggerSwitch trigger={trigger} />
      </header>
      {trigger.obstacle && <Notice tone="bad">{trigger.obstacle}</Notice>}
      <LastGood since={trigger.lastGoodSince}>Its file is broken, so it goes by its last good version.</LastGood>
      <NotFiring />
      <div className="split">
        <div className="stage">
          <div className="level-bar">
            <h2>{windows ? "Windows" : "Firings"}</h2>
            <FilterField
              name="status"
              label="Status"
              choices={[["", "Any"], ...statuses.map((value): Choice => [value, looks[value].label])]}
            />
          </div>
          <div className="column scroller" key={view.cursor}>
            {firings.length === 0 ? (
              <Empty title={view.status ? "No firing has that status" : "It has not fired yet"} />
            ) : windows ? (
              <WindowGrid firings={firings} counts={counts} />
            ) : (
              <FiringTable firings={firings} />
            )}
            <Pager cursor={trigger.cursor} />
          </div>
        </div>
        {selected ? <FiringPanel trigger={name} firing={selected} /> : <NextFirings trigger={trigger} />}
      </div>
    </div>
  );
}

export function TriggerPage({ name }: { name: string }) {
  const { status, cursor, firing } = useView().view;
  const query = useMonitor<TriggerHistory>(
    ["triggers", name],
    { status, cursor, firing },
    { keepPrevious: true, refetchInterval: 30_000 },
  );
  return <Loaded query={query}>{(trigger) => <History trigger={trigger} />}</Loaded>;
}
