import type { ReactNode } from "react";

/** Labelled facts. Those with nothing to say are left out. */
export function Pairs({ pairs }: { pairs: [label: string, value: ReactNode][] }) {
  return (
    <dl className="pairs">
      {pairs.map(
        ([label, value], index) =>
          (Boolean(value) || value === 0) && (
            <div key={index}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
