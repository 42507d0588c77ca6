import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { post } from "../api/client";
import { monitorUrl } from "../api/queries";
import type { DataFlow, RowPage } from "../api/types";
import { Dialog } from "../widgets/dialog";
import { RowTable } from "../widgets/row_table";
import { Loaded } from "../widgets/states";

/** The rows that come out of one step of a flow, computed now from its sources. Nothing is written. */
export function StepPreview({ flow, step, close }: { flow: DataFlow; step: string; close: () => void }) {
  const fields = [...flow.parameters, ...flow.datasetParameters];
  const [asked, setAsked] = useState({ step, from: 0, parameters: {} });
  const query = useQuery({
    queryKey: ["step", flow.name, asked],
    queryFn: () => post<RowPage>(monitorUrl(["dataflows", flow.name, "rows"]), asked),
    meta: { follows: ["definitions"] },
  });
  return (
    <Dialog title={`Rows of ${step}`} close={close}>
      <div className="preview stack">
        <p className="muted">Computed from the sources as they are now. Nothing is written.</p>
        {fields.length > 0 && (
          <form
            className="filters"
            onSubmit={(event) => {
              event.preventDefault();
              const typed = [...new FormData(event.currentTarget)].filter(([, value]) => value !== "");
              setAsked({ step, from: 0, parameters: Object.fromEntries(typed) });
            }}
          >
            {fields.map(({ name, defaultValue }) => (
              <label key={name} className="field">
                {name}
                <input name={name} placeholder={defaultValue ?? undefined} autoComplete="off" spellCheck={false} />
              </label>
            ))}
            <button className="button">Preview</button>
          </form>
        )}
        <Loaded query={query}>{(page) => <RowTable page={page} turnTo={(from) => setAsked({ ...asked, from })} />}</Loaded>
      </div>
    </Dialog>
  );
}
