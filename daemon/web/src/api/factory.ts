import { useEffect, useState } from "react";
import { useMonitor } from "./queries";
import type { Factory } from "./types";

export const useFactory = () => useMonitor<Factory>(["factory"], {}, { follows: ["definitions"], staleTime: Infinity });

export const useIsDeleted = (pipeline: string) => useFactory().data?.deleted.includes(pipeline) ?? false;

/** The daemon's time, which `--now` can set far from the browser's. */
export function useNow(tickMs = 1000): number {
  const { data, dataUpdatedAt } = useFactory();
  const [local, setLocal] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setLocal(Date.now()), tickMs);
    return () => clearInterval(timer);
  }, [tickMs]);
  return data ? Date.parse(data.now) + Math.max(0, local - dataUpdatedAt) : local;
}
