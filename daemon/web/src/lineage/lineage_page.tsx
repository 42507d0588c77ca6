import { Database, SquareFunction, Workflow } from "lucide-react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useMonitor } from "../api/queries";
import type { Lineage, Place } from "../api/types";
import { Canvas } from "../graph/canvas";
import type { Card } from "../graph/card";
import { pipelinePage, runPage, useView } from "../shell/address";
import { PipelineLinks } from "../triggers/trigger_parts";
import { SearchField } from "../widgets/fields";
import { Empty, Loaded } from "../widgets/states";
import { Relative, Time } from "../widgets/time";

/** A larger graph cannot be read, and is slow to lay out. */
const mostDrawn = 80;

type Success = Lineage["pipelines"][number]["lastSuccess"];
type Successes = Map<string, Success>;

const serviceOf = (place: Place) => place.linkedService || "Web";

function lastLoad({ writers }: Place, successes: Successes): Success {
  const loads = writers.flatMap((name) => successes.get(name) ?? []);
  return loads.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time))[0] ?? null;
}

function Graph({ places, successes }: { places: Place[]; successes: Successes }) {
  const { go } = useView();
  const pipelines = [...new Set(places.flatMap(({ readers, writers }) => [...readers, ...writers]))];
  if (places.length + pipelines.length > mostDrawn)
    return <p className="quiet">There is too much to draw. Search for a table, a folder or a pipeline.</p>;

  const pipelineId = (name: string) => `pipeline${pipelines.indexOf(name)}`;
  const pipelineCards = pipelines.map((name): Card => {
    const success = successes.get(name);
    return {
      id: pipelineId(name),
      name,
      type: "Pipeline",
      Icon: Workflow,
      tone: success ? "good" : undefined,
      detail: success ? <Relative value={success.time} /> : "Has not succeeded",
      selected: false,
      select: () => navigate(pipelinePage(name)),
    };
  });
  const placeCards = places.map((place, index): Card => ({
    id: `place${index}`,
    name: place.name,
    type: serviceOf(place),
    Icon: place.isProcedure ? SquareFunction : Database,
    detail: <span className="clip">{serviceOf(place)}</span>,
    selected: false,
    select: () => go({ search: place.name }),
  }));
  const links = places.flatMap(({ readers, writers, isProcedure }, index) => [
    ...readers.map((name) => ({ from: `place${index}`, to: pipelineId(name), kind: "Flow", label: "" })),
    ...writers.map((name) => ({
      from: pipelineId(name),
      to: `place${index}`,
      kind: "Flow",
      label: isProcedure ? "calls" : "",
    })),
  ]);
  return (
    <div className="card lineage">
      <Canvas cards={[...pipelineCards, ...placeCards]} links={links} />
    </div>
  );
}

function PlaceRow({ place, load }: { place: Place; load: Success }) {
  return (
    <tr>
      <td title={place.name}>
        <code>{place.name}</code>
        <p className="muted clip">
          {serviceOf(place)}
          {place.isProcedure && ", a procedure"}
        </p>
      </td>
      <td title={place.writers.join(", ")}>
        <PipelineLinks names={place.writers} />
      </td>
      <td title={place.readers.join(", ")}>
        <PipelineLinks names={place.readers} />
      </td>
      <td>
        {load ? (
          <Link href={runPage(load.runId)}>
            <Time value={load.time} />
          </Link>
        ) : (
          <span className="muted">{place.writers.length > 0 ? "Never" : "Only read"}</span>
        )}
      </td>
    </tr>
  );
}

function Places({ lineage }: { lineage: Lineage }) {
  const search = (useView().view.search ?? "").toLowerCase();
  const successes = new Map(lineage.pipelines.map(({ name, lastSuccess }) => [name, lastSuccess]));
  const places = lineage.places.filter(({ name, linkedService, readers, writers }) =>
    [name, linkedService, ...readers, ...writers].some((text) => text.toLowerCase().includes(search)),
  );
  if (places.length === 0)
    return <Empty title={search ? "Nothing has that name" : "No pipeline reads or writes anything"} />;
  return (
    <>
      <Graph key={search} places={places} successes={successes} />
      <div className="card scroller">
        <table className="fixed" aria-label="Tables and files">
          <thead>
            <tr>
              <th>Table, file or address</th>
              <th className="w-name">Written by</th>
              <th className="w-name">Read by</th>
              <th className="w-marked-time">Last load</th>
            </tr>
          </thead>
          <tbody>
            {places.map((place, index) => (
              <PlaceRow key={index} place={place} load={lastLoad(place, successes)} />
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

export function LineagePage() {
  return (
    <div className="page">
      <title>Lineage · weir</title>
      <header className="page-header">
        <h1>Lineage</h1>
        <span className="spacer" />
        <SearchField name="search" label="Find a table, file or pipeline" />
      </header>
      <p className="muted">
        As the definitions have it, with a * for what only a run knows. The last load is the latest successful run of a
        pipeline that writes there. What notebooks and procedures touch is not known.
      </p>
      <Loaded query={useMonitor<Lineage>(["lineage"])}>{(lineage) => <Places lineage={lineage} />}</Loaded>
    </div>
  );
}
