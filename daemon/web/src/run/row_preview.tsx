import { useState } from "react";
import { useMonitor } from "../api/queries";
import type { WrittenRows } from "../api/types";
import { Dialog } from "../widgets/dialog";
import { RowTable } from "../widgets/row_table";
import { Loaded } from "../widgets/states";

interface Props {
  runId: string;
  ordinal: number;
  sink: string;
  activity: string;
  close: () => void;
}

export function RowPreview({ runId, ordinal, sink, activity, close }: Props) {
  const [{ file, from }, setPosition] = useState({ file: 0, from: 0 });
  const query = useMonitor<WrittenRows>(
    ["runs", runId, "rows"],
    { ordinal, sink, file, from },
    { follows: [], keepPrevious: true },
  );
  return (
    <Dialog title={`Rows of ${activity}`} close={close}>
      <div className="preview stack">
        <Loaded query={query}>
          {(page) => (
            <>
              <div>
                <code>{page.place}</code>
                <p className="muted">{page.note}</p>
              </div>
              {page.files.length > 1 && (
                <label className="field">
                  File
                  <select value={file} onChange={({ target }) => setPosition({ file: Number(target.value), from: 0 })}>
                    {page.files.map((name, index) => (
                      <option key={name} value={index}>
                        {name}
                      </option>
                    ))}
                  </select>
                </label>
              )}
              <RowTable page={page} turnTo={(row) => setPosition({ file, from: row })} />
            </>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
