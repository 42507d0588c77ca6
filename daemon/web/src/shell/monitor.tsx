import { Component, type ReactNode } from "react";
import { Link } from "wouter";
import { useLiveUpdates } from "../api/events";
import { DataFlowPage } from "../definitions/data_flow_page";
import { DefinitionsPage } from "../definitions/definitions_page";
import { PipelinePage } from "../definitions/pipeline_page";
import { RunForm } from "../definitions/run_form";
import { LineagePage } from "../lineage/lineage_page";
import { OverviewPage } from "../overview/overview_page";
import { RunPage } from "../run/run_page";
import { RunsPage } from "../runs/runs_page";
import { TriggerPage } from "../triggers/trigger_page";
import { TriggersPage } from "../triggers/triggers_page";
import { LastGoodBanner } from "../widgets/last_good";
import { Notice } from "../widgets/notice";
import { Empty, Failed } from "../widgets/states";
import { useSegments, useView } from "./address";
import { TopBar } from "./top_bar";

function page([root, name]: string[]) {
  if (root === undefined) return <OverviewPage />;
  if (root === "runs") return name ? <RunPage id={name} /> : <RunsPage />;
  if (root === "triggers") return name ? <TriggerPage name={name} /> : <TriggersPage />;
  if (root === "definitions") return <DefinitionsPage />;
  if (root === "lineage") return <LineagePage />;
  if (root === "pipelines" && name) return <PipelinePage name={name} />;
  if (root === "dataflows" && name) return <DataFlowPage name={name} />;
  return (
    <Empty title="There is no such page">
      <Link href="/">Go to the overview</Link>
    </Empty>
  );
}

/** A page that cannot be drawn leaves the navigation standing. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });
  render() {
    const { error } = this.state;
    return error ? <Failed error={error} retry={() => this.setState({ error: undefined })} /> : this.props.children;
  }
}

export function Monitor() {
  const connection = useLiveUpdates();
  const segments = useSegments();
  const { view, replace } = useView();
  return (
    <>
      <TopBar connection={connection} />
      {connection === "lost" && (
        <Notice tone="warn" role="alert" banner>
          <strong>The connection to weir is lost.</strong> What you see may be out of date. Trying again…
        </Notice>
      )}
      <LastGoodBanner />
      <main key={segments.join("/")} tabIndex={-1}>
        <Boundary>
          {page(segments)}
          {view.run && <RunForm pipeline={view.run} close={() => replace({ run: null })} />}
        </Boundary>
      </main>
    </>
  );
}
