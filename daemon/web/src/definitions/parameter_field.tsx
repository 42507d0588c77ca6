import { useId, type ChangeEvent } from "react";
import { asText, isObject, type Json } from "../api/json";
import type { Parameter } from "../api/types";

export const defaultText = ({ defaultValue }: Parameter) =>
  defaultValue === undefined || defaultValue === null ? "" : asText(defaultValue, 2);

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** Only checks the text. The daemon converts it, so that no digit is lost on the way. */
export function problemWith(type: Parameter["type"], text: string): string | undefined {
  if (text.includes("**********")) return "Type the value in place of the asterisks, which only hide a secret.";
  if (type === "Int" && !/^\s*[+-]?\d+\s*$/.test(text)) return "Give a whole number.";
  if (type === "Float" && !/^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i.test(text)) return "Give a number.";
  if (type === "Bool" && !/^(true|false)$/i.test(text)) return "Choose true or false.";
  if (type === "Array" && !Array.isArray(parsed(text))) return 'Give a JSON array, such as ["a", "b"].';
  if (type === "Object" && !isObject(parsed(text))) return 'Give a JSON object, such as {"a": 1}.';
  return undefined;
}

interface Props {
  parameter: Parameter;
  text: string;
  problem?: string;
  change: (text: string) => void;
}

export function ParameterField({ parameter: { name, type, hasDefault }, text, problem, change }: Props) {
  const id = useId();
  const control = {
    id,
    value: text,
    spellCheck: false,
    "aria-invalid": problem !== undefined,
    "aria-describedby": `${id}-type ${id}-problem`,
    onChange: (event: ChangeEvent<{ value: string } & Element>) => change(event.target.value),
  };
  const secure = type === "SecureString";
  return (
    <div className="field">
      <div className="row">
        <label htmlFor={id}>{name}</label>
        <span id={`${id}-type`} className="tag">
          {type}
        </span>
      </div>
      {type === "Bool" ? (
        <select {...control} value={text.toLowerCase()}>
          {!text && <option value="">Choose…</option>}
          <option>true</option>
          <option>false</option>
        </select>
      ) : type === "Array" || type === "Object" || text.includes("\n") ? (
        <textarea {...control} />
      ) : (
        <input
          {...control}
          type={secure ? "password" : "text"}
          autoComplete={secure ? "new-password" : "off"}
          placeholder={secure && hasDefault ? "Leave empty for the default" : undefined}
        />
      )}
      <span id={`${id}-problem`} className="problem">
        {problem}
      </span>
    </div>
  );
}
