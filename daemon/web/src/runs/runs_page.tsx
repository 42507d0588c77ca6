import { Link } from "wouter";
import { useFactory } from "../api/factory";
import { useMonitor } from "../api/queries";
import type { RunList } from "../api/types";
import { useView } from "../shell/address";
import { FilterField, type Choice } from "../widgets/fields";
import { formatMinute } from "../widgets/format";
import { Pager } from "../widgets/pager";
import { Empty, Loaded } from "../widgets/states";
import { looks } from "../widgets/status";
import { RunTable } from "./run_table";

const statuses = ["Failed", "Handled", "Succeeded", "InProgress", "Queued", "Canceling", "Cancelled"] as const;
const named = (names: string[] = []) => names.map((name): Choice => [name, name]);

function TimeField({ name, label }: { name: string; label: string }) {
  const { view, replace } = useView();
  return (
    <label className="field">
      {label}
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        value={formatMinute(view[name] ?? "").replace(" ", "T")}
        onChange={({ target: { value } }) => replace({ [name]: value && `${value}:00Z`, cursor: null })}
      />
    </label>
  );
}

export function RunsPage() {
  const { view, go } = useView();
  const { pipeline, status, trigger, after, before, cursor } = view;
  const factory = useFactory().data;
  // A pipeline that only others call would seem never to have run.
  const children = view.children ?? String(Boolean(pipeline));
  const query = useMonitor<RunList>(
    ["runs"],
    { pipeline, status, trigger, after, before, cursor, children },
    { keepPrevious: true },
  );
  const filtered = [pipeline, status, trigger, after, before].some(Boolean);
  return (
    <div className="page">
      <title>Runs · weir</title>
      <header className="page-header">
        <h1>Runs</h1>
      </header>
      <search className="filters">
        <FilterField name="pipeline" label="Pipeline" choices={[["", "All pipelines"], ...named(factory?.pipelines)]} />
        <FilterField
          name="status"
          label="Status"
          choices={[
            ["", "Any status"],
            ["Unended", "Running or queued"],
            ...statuses.map((value): Choice => [value, looks[value].label]),
          ]}
        />
        <FilterField
          name="trigger"
          label="Trigger"
          choices={[["", "Any trigger"], ...named(["Manual", ...(factory?.triggers ?? [])])]}
        />
        <TimeField name="after" label="Started after" />
        <TimeField name="before" label="Started before" />
        <label className="check">
          <input
            type="checkbox"
            checked={children === "true"}
            onChange={({ target }) => go({ children: String(target.checked), cursor: null })}
          />
          Child runs
        </label>
        {filtered && (
          <Link className="check" href="/runs">
            Clear
          </Link>
        )}
      </search>
      <div className="card scroller" aria-busy={query.isPlaceholderData}>
        <Loaded query={query}>
          {({ runs }) =>
            runs.length > 0 ? (
              <RunTable runs={runs} />
            ) : filtered ? (
              <Empty title="No run matches these filters" />
            ) : (
              <Empty title="Nothing has run yet">
                Start a pipeline from <Link href="/definitions">its definition</Link>, or with <code>weir run</code>.
              </Empty>
            )
          }
        </Loaded>
      </div>
      <Pager cursor={query.data?.cursor ?? null} />
    </div>
  );
}
