import { Play } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { startRun } from "../api/actions";
import { useMonitor } from "../api/queries";
import type { Parameter, Pipeline } from "../api/types";
import { runPage, useView } from "../shell/address";
import { useAction } from "../widgets/action";
import { Dialog } from "../widgets/dialog";
import { LastGood } from "../widgets/last_good";
import { Notice } from "../widgets/notice";
import { Loaded } from "../widgets/states";
import { Needs } from "./findings";
import { defaultText, ParameterField, problemWith } from "./parameter_field";

export function RunButton({ pipeline, primary }: { pipeline: string; primary?: boolean }) {
  const { replace } = useView();
  return (
    <button
      className={primary ? "button primary" : "button small"}
      aria-label={`Run ${pipeline}`}
      onClick={() => replace({ run: pipeline })}
    >
      <Play />
      Run
    </button>
  );
}

function focusFirst(form: HTMLFormElement | null) {
  form?.querySelector<HTMLElement>("input, select, textarea, .primary")?.focus();
}

function Form({ pipeline, close }: { pipeline: Pipeline; close: () => void }) {
  const { name, parameters, needs, lastGoodSince } = pipeline;
  const [typed, setTyped] = useState(new Map<string, string>());
  const [tried, setTried] = useState(false);
  const textOf = (parameter: Parameter) => typed.get(parameter.name) ?? defaultText(parameter);
  const given = parameters.filter((parameter) => !parameter.hasDefault || textOf(parameter) !== defaultText(parameter));
  const problemOf = (parameter: Parameter) =>
    given.includes(parameter) ? problemWith(parameter.type, textOf(parameter)) : undefined;
  const { perform, isBusy, error } = useAction(async () => {
    const values = Object.fromEntries(given.map((parameter) => [parameter.name, textOf(parameter)]));
    const { runId } = await startRun(name, values);
    close();
    navigate(runPage(runId));
  });
  return (
    <form
      ref={focusFirst}
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        setTried(true);
        const firstWrong = parameters.findIndex(problemOf);
        if (firstWrong >= 0) event.currentTarget.querySelectorAll<HTMLElement>("[aria-invalid]")[firstWrong]?.focus();
        else if (!isBusy) perform();
      }}
    >
      <LastGood since={lastGoodSince}>This runs the last good version, with the parameters that it has.</LastGood>
      {lastGoodSince === null && <Needs needs={needs} tone="warn" />}
      {parameters.length === 0 && <p className="muted">This pipeline has no parameters.</p>}
      {parameters.map((parameter) => (
        <ParameterField
          key={parameter.name}
          parameter={parameter}
          text={textOf(parameter)}
          problem={tried ? problemOf(parameter) : undefined}
          change={(text) => setTyped(new Map(typed).set(parameter.name, text))}
        />
      ))}
      <footer>
        {error && (
          <Notice tone="bad" role="alert">
            {error.message}
          </Notice>
        )}
        <button type="button" className="button" onClick={close}>
          Cancel
        </button>
        <button className="button primary" aria-disabled={isBusy}>
          <Play />
          Start run
        </button>
      </footer>
    </form>
  );
}

export function RunForm({ pipeline, close }: { pipeline: string; close: () => void }) {
  const query = useMonitor<Pipeline>(["pipelines", pipeline], {}, { follows: ["definitions"] });
  return (
    <Dialog title={`Run ${pipeline}`} close={close}>
      <Loaded query={query}>{(definition) => <Form pipeline={definition} close={close} />}</Loaded>
    </Dialog>
  );
}
