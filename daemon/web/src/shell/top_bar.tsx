import { LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Connection } from "../api/events";
import { useFactory } from "../api/factory";
import { setSessionKey } from "../api/session";
import logo from "../logo.svg";
import { useSegments } from "./address";
import { applyTheme, savedTheme, themes } from "./theme";

const sections = [
  { label: "Overview", href: "/", roots: [""] },
  { label: "Runs", href: "/runs", roots: ["runs"] },
  { label: "Definitions", href: "/definitions", roots: ["definitions", "pipelines", "dataflows"] },
  { label: "Lineage", href: "/lineage", roots: ["lineage"] },
  { label: "Triggers", href: "/triggers", roots: ["triggers"] },
];
const themeIcons = { system: Monitor, light: Sun, dark: Moon };
const connectionLabels = { connecting: "Connecting", live: "Live", lost: "Offline" };

function ThemeSwitch() {
  const [chosen, setChosen] = useState(savedTheme);
  return (
    <div className="segmented" role="group" aria-label="Theme">
      {themes.map((theme) => {
        const Icon = themeIcons[theme];
        return (
          <button
            key={theme}
            aria-label={`Use the ${theme} theme`}
            title={`Use the ${theme} theme`}
            aria-pressed={theme === chosen}
            onClick={() => {
              applyTheme(theme);
              setChosen(theme);
            }}
          >
            <Icon />
          </button>
        );
      })}
    </div>
  );
}

export function TopBar({ connection }: { connection: Connection }) {
  const [root = ""] = useSegments();
  const factory = useFactory().data;
  return (
    <header className="top-bar">
      <button className="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <div className="brand">
        <img src={logo} alt="" />
        <strong>weir</strong>
        <span className="clip" title={factory?.name}>
          {factory?.name}
        </span>
      </div>
      <nav aria-label="Sections" className="tabs">
        {sections.map(({ label, href, roots }) => (
          <Link key={href} href={href} aria-current={roots.includes(root) ? "page" : undefined}>
            {label}
          </Link>
        ))}
      </nav>
      <span className="spacer" />
      {factory?.fires === false && (
        <span className="tag" title="This is weir ui. Triggers fire under weir serve.">
          No trigger fires from here
        </span>
      )}
      <span className="muted zone">Times in UTC</span>
      <span className={`connection ${connection}`}>{connectionLabels[connection]}</span>
      <ThemeSwitch />
      <button className="icon" aria-label="Sign out" title="Sign out" onClick={() => setSessionKey(null)}>
        <LogOut />
      </button>
    </header>
  );
}
