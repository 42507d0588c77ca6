import { Link } from "wouter";
import type { Firing, FiringStatus, Trigger } from "../api/types";
import { useView } from "../shell/address";
import { moveFocus } from "../widgets/arrow_keys";
import { day, formatCount, formatDuration, formatMinute } from "../widgets/format";
import { looks, StatusBadge, StatusMark } from "../widgets/status";

/** The hour of the day, or else how far a column is from its row's start, in the unit of the windows' length. */
function heading(column: number, length: number) {
  const [hour, minute] = [day / 24, day / 1440];
  if (length === hour) return String(column).padStart(2, "0");
  const unit = [day, hour].find((size) => length % size === 0) ?? minute;
  return `+${(column * length) / unit}`;
}

/** Lays windows out like a calendar: hourly ones a day to a row, daily ones a fortnight, monthly ones a year. */
function calendar(firings: Firing[]) {
  const startOf = (firing?: Firing) => Date.parse(firing?.windowStart ?? "");
  const length = Date.parse(firings[0]?.windowEnd ?? "") - startOf(firings[0]);
  const monthly = length >= 28 * day;
  const columns = monthly ? 12 : length >= day ? 14 : 24;
  const slotOf = (time: number) =>
    monthly ? new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth() : Math.floor(time / length);
  const cells = firings.map((firing) => ({ firing, slot: slotOf(startOf(firing)) })).sort((a, b) => a.slot - b.slot);
  const rows = [...Map.groupBy(cells, ({ slot }) => Math.floor(slot / columns))]
    .reverse()
    .map(([row, members]) => ({
      label: monthly
        ? String(row)
        : formatMinute(row * columns * length).slice(0, (columns * length) % day === 0 ? 10 : 16),
      members,
    }));
  const headings = Array.from({ length: columns }, (_, column) =>
    monthly ? String(column + 1) : heading(column, length),
  );
  const span = monthly ? "the months of a year" : `windows of ${formatDuration(length).replace(/ 0 \w+$/, "")}`;
  return { columns, rows, headings, caption: `Each row holds ${span}, from the time at its left, in UTC.` };
}

export function WindowGrid({ firings, counts }: { firings: Firing[]; counts: Trigger["counts"] }) {
  const { view, href } = useView();
  const { columns, rows, headings, caption } = calendar(firings);
  const stop = firings.find(({ id }) => id === view.firing) ?? firings[0];
  const template = { gridTemplateColumns: `max-content repeat(${columns}, minmax(20px, 30px))` };
  return (
    <section className="windows" aria-label="Windows">
      <div className="row wrap">
        {(Object.entries(counts) as [FiringStatus, number][]).map(([status, count]) => (
          <span key={status} className="row lead">
            <StatusBadge status={status} />
            <span className="muted">{formatCount(count)}</span>
          </span>
        ))}
      </div>
      <p className="muted">{caption}</p>
      <div className="window-grid" style={template} onKeyDown={moveFocus}>
        <div aria-hidden>
          <span />
          {headings.map((text) => (
            <span key={text} className="hour">
              {text}
            </span>
          ))}
        </div>
        {rows.map(({ label, members }) => (
          <div key={label}>
            <span className="muted number lead">{label}</span>
            {members.map(({ firing, slot }) => {
              const name = `${formatMinute(firing.windowStart ?? "")}: ${looks[firing.status].label}`;
              return (
                <Link
                  key={firing.id}
                  data-stop
                  style={{ gridColumn: (slot % columns) + 2 }}
                  href={href({ firing: firing.id })}
                  tabIndex={firing === stop ? 0 : -1}
                  aria-current={firing.id === view.firing}
                  aria-label={name}
                  title={name}
                >
                  <StatusMark status={firing.status} />
                </Link>
              );
            })}
          </div>
        ))}
      </div>
    </section>
  );
}
