import type { Cell } from "../api/types";
import { Code } from "../widgets/code";

function Printed({ cell }: { cell: Cell }) {
  const title = [`${cell.notebook}, cell ${cell.cell}`, cell.title].filter(Boolean).join(": ");
  const printed = <Code title={title} text={cell.output} language="text" />;
  if (!cell.isTrace) return printed;
  return (
    <details>
      <summary>The JVM’s trace</summary>
      {printed}
    </details>
  );
}

export function Cells({ cells }: { cells: Cell[] }) {
  return cells.map((cell, index) => <Printed key={index} cell={cell} />);
}
