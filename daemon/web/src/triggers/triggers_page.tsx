import { Link } from "wouter";
import { useMonitor } from "../api/queries";
import type { Trigger } from "../api/types";
import { triggerPage } from "../shell/address";
import { Empty, Loaded } from "../widgets/states";
import { StatusMark } from "../widgets/status";
import { Relative, Time } from "../widgets/time";
import { NotFiring, PipelineLinks, TriggerState, TriggerSwitch, Troubles, typeName } from "./trigger_parts";

function TriggerRow({ trigger }: { trigger: Trigger }) {
  const {
    name,
    started,
    next: [next],
    last,
  } = trigger;
  return (
    <tr>
      <td title={name}>
        <Link className="strong" href={triggerPage(name)}>
          {name}
        </Link>
        <p className="muted clip">{typeName(trigger)}</p>
      </td>
      <td>
        <TriggerState trigger={trigger} />
        {trigger.lastGoodSince && <p className="muted">Last good version</p>}
      </td>
      <td title={trigger.pipelines.join(", ")}>
        <PipelineLinks names={trigger.pipelines} />
      </td>
      <td>
        {started && next ? (
          <>
            <Time value={next} />
            <p className="muted">
              <Relative value={next} />
            </p>
          </>
        ) : (
          <span className="muted">None due</span>
        )}
      </td>
      <td>
        {last ? (
          <div className="row">
            <StatusMark status={last.status} />
            <Time value={last.time} />
          </div>
        ) : (
          <span className="muted">Never</span>
        )}
      </td>
      <td>
        <div className="row wrap">
          <Troubles trigger={trigger} />
        </div>
      </td>
      <td className="figure">
        <TriggerSwitch trigger={trigger} />
      </td>
    </tr>
  );
}

export function TriggersPage() {
  const query = useMonitor<{ triggers: Trigger[] }>(["triggers"], {}, { refetchInterval: 30_000 });
  return (
    <div className="page">
      <title>Triggers · weir</title>
      <header className="page-header">
        <h1>Triggers</h1>
      </header>
      <NotFiring />
      <div className="card scroller">
        <Loaded query={query}>
          {({ triggers }) =>
            triggers.length === 0 ? (
              <Empty title="This factory has no triggers">
                They are read from its <code>trigger/</code> folder.
              </Empty>
            ) : (
              <table className="fixed triggers" aria-label="Triggers">
                <thead>
                  <tr>
                    <th>Name</th>
                    <th className="w-status">State</th>
                    <th>Runs</th>
                    <th className="w-time">Next firing</th>
                    <th className="w-marked-time">Last firing</th>
                    <th className="w-figure">To look at</th>
                    <th className="w-figure figure">Actions</th>
                  </tr>
                </thead>
                <tbody>
                  {triggers.map((trigger) => (
                    <TriggerRow key={trigger.name} trigger={trigger} />
                  ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
    </div>
  );
}
