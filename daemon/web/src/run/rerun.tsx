import { RotateCcw } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { rerun, type RerunFrom } from "../api/actions";
import { useIsDeleted } from "../api/factory";
import type { Run } from "../api/types";
import { runPage } from "../shell/address";
import { Action } from "../widgets/action";

export function Rerun({
  run,
  from,
  primary,
  children,
}: {
  run: Run;
  from: RerunFrom;
  primary?: boolean;
  children: string;
}) {
  if (useIsDeleted(run.pipelineName)) return null;

  const act = async () => navigate(runPage((await rerun(run.pipelineName, run.runId, from)).runId));
  const repeated = from.startActivityName ? `${from.startActivityName} and all that follows it` : "every activity";
  const question = {
    title: "Repeat finished work?",
    detail: `This runs ${repeated} again, even what succeeded. A sink that appends gets those rows a second time.`,
    decline: "Leave it",
  };
  return (
    <Action act={act} question={from.startFromFailure ? undefined : question} primary={primary}>
      <RotateCcw />
      {children}
    </Action>
  );
}
