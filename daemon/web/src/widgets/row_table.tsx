import type { RowPage } from "../api/types";
import { formatCount } from "./format";
import { Empty } from "./states";

/** One page of rows, with the way to the pages beside it. */
export function RowTable({ page, turnTo }: { page: RowPage; turnTo: (from: number) => void }) {
  const { columns, rows, from, hasMore, previous, next } = page;
  if (rows.length === 0 && from === 0) return <Empty title="There are no rows" />;
  return (
    <>
      <div className="card scroller" tabIndex={0} role="group" aria-label="Rows" key={from}>
        <table>
          <thead>
            <tr>
              {columns.map(({ name, type }, index) => (
                <th key={index}>
                  <strong>{name}</strong>
                  <br />
                  {type}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, line) => (
              <tr key={line}>
                {row.map((cell, index) => (
                  <td key={index}>{cell ?? <i className="muted">NULL</i>}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <nav className="row wrap" aria-label="Pages of rows">
        <span className="muted">
          Rows {formatCount(from + 1)} to {formatCount(from + rows.length)}
          {hasMore && next === null && ". There are more, but the preview ends here."}
        </span>
        <span className="spacer" />
        {previous !== null && (
          <button className="button" onClick={() => turnTo(previous)}>
            Previous
          </button>
        )}
        {next !== null && (
          <button className="button" onClick={() => turnTo(next)}>
            Next
          </button>
        )}
      </nav>
    </>
  );
}
