import { useNow } from "../api/factory";
import { formatDuration, formatRelative, formatTime } from "./format";
import { isRunning, type Status } from "./status";

export function Time({ value }: { value: string }) {
  return (
    <time dateTime={value} title={new Date(value).toLocaleString(undefined, { timeZoneName: "short" })}>
      {formatTime(value)}
    </time>
  );
}

export function Relative({ value }: { value: string }) {
  const now = useNow(10_000);
  return (
    <time dateTime={value} title={`${formatTime(value)} UTC`}>
      {formatRelative(Date.parse(value) - now)}
    </time>
  );
}

function Elapsed({ since }: { since: string }) {
  const seconds = Math.floor((useNow() - Date.parse(since)) / 1000);
  return seconds >= 1 ? formatDuration(seconds * 1000) : "0 s";
}

/** Counts up while the work runs. Work that was cut off has no duration, since its end is not known. */
export function Duration({ start, ms, status }: { start: string; ms: number | null; status: Status }) {
  return (
    <span className="number">{ms !== null ? formatDuration(ms) : isRunning(status) && <Elapsed since={start} />}</span>
  );
}
