import { Fragment } from "react";
import { Link } from "wouter";
import { useFactory } from "../api/factory";
import { pipelinePage, triggerPage } from "../shell/address";
import { Notice } from "./notice";

const named = 5;

/** Stands on every page while what runs is not what the files say. */
export function LastGoodBanner() {
  const kept = useFactory().data?.lastGood ?? [];
  if (kept.length === 0) return null;
  return (
    <Notice tone="warn" banner>
      <section aria-label="Last good versions">
        <strong>A file is broken, so the last good version is in use</strong> for{" "}
        {kept.slice(0, named).map(({ kind, name }, index) => (
          <Fragment key={kind + name}>
            {index > 0 && ", "}
            the {kind} <Link href={kind === "trigger" ? triggerPage(name) : pipelinePage(name)}>{name}</Link>
          </Fragment>
        ))}
        {kept.length > named && ` and ${kept.length - named} more`}.
      </section>
    </Notice>
  );
}

export function LastGood({ since, children }: { since: string | null; children: string }) {
  if (since === null) return null;
  return (
    <Notice tone="warn">
      <strong>{children}</strong>
      <p className="prose">{since}</p>
    </Notice>
  );
}
