import { useIsMutating, useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { refresh } from "../api/queries";
import { Dialog } from "./dialog";
import { Notice } from "./notice";

/** An action often puts another button under the pointer, which a second click must not press. */
const settlingMs = 800;
const mutationKey = ["action"];

/** Nor may it follow a link that has moved there. */
function ignoreSecondClicks() {
  const ignore = (event: MouseEvent) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", ignore, { capture: true, signal: AbortSignal.timeout(2 * settlingMs) });
}

/** Does something, and holds every action's button until the page has settled after it. */
export function useAction(act: () => Promise<unknown>) {
  const isBusy = useIsMutating({ mutationKey }) > 0;
  const { mutate, error, reset } = useMutation({
    mutationKey,
    mutationFn: async () => {
      ignoreSecondClicks();
      await act();
      refresh("store");
      await new Promise((settled) => setTimeout(settled, settlingMs));
    },
  });
  return { perform: mutate, isBusy, error, reset };
}

export interface Question {
  title: string;
  detail: string;
  /** What the button that declines says. */
  decline: string;
}

interface Props {
  act: () => Promise<unknown>;
  /** What to ask before it acts. */
  question?: Question;
  primary?: boolean;
  label?: string;
  children: ReactNode;
}

/** A button that asks the daemon to do something, and says so if it will not. */
export function Action({ act, question, primary, label, children }: Props) {
  const { perform, isBusy, error, reset } = useAction(act);
  const [isAsking, setIsAsking] = useState(false);
  const stopAsking = () => setIsAsking(false);
  return (
    <>
      {/* A button that is truly disabled would lose the focus. */}
      <button
        className={primary ? "button primary" : "button"}
        aria-label={label}
        aria-disabled={isBusy}
        onKeyDown={(event) => {
          if (event.repeat && event.key === "Enter") event.preventDefault();
        }}
        onClick={({ detail: clicks }) => {
          if (isBusy || clicks > 1) return;
          if (question) setIsAsking(true);
          else perform();
        }}
      >
        {children}
      </button>
      {question && isAsking && (
        <Dialog title={question.title} close={stopAsking}>
          <p className="muted">{question.detail}</p>
          <footer>
            <button
              className="button"
              onClick={({ detail: clicks }) => {
                if (clicks < 2) stopAsking();
              }}
            >
              {question.decline}
            </button>
            <Action primary act={() => act().then(stopAsking)}>
              {children}
            </Action>
          </footer>
        </Dialog>
      )}
      {error && (
        <Dialog title="That did not work" close={reset}>
          <Notice tone="bad" role="alert">
            {error.message}
          </Notice>
        </Dialog>
      )}
    </>
  );
}
