import { Field } from "../components/Form";
import type { Method } from "./types";

export const DEFAULT_CHOICE = { method: "default", full_schedule: false };
type Chosen = typeof DEFAULT_CHOICE;

/** To follow a date. The default goes without saying. */
export function methodTitle(methods: Method[], name: string): string {
  if (name === DEFAULT_CHOICE.method) return "";
  return ` · ${methods.find((method) => method.name === name)?.title ?? name}`;
}

interface Props {
  methods: Method[];
  choice: Chosen;
  choose: (choice: Chosen) => void;
}

export function MethodChoice({ methods, choice, choose }: Props) {
  return (
    <details class="advanced">
      <summary>Advanced{methodTitle(methods, choice.method)}</summary>
      <div class="stack">
        <Field label="Method">
          <select
            value={choice.method}
            onInput={({ currentTarget }) => choose({ ...choice, method: currentTarget.value })}
          >
            {[...new Set(methods.map(({ paper }) => paper))].map((paper) => (
              <optgroup key={paper} label={paper}>
                {methods
                  .filter((method) => method.paper === paper)
                  .map(({ name, title }) => (
                    <option key={name} value={name}>
                      {title}
                    </option>
                  ))}
              </optgroup>
            ))}
          </select>
        </Field>
        {choice.method !== DEFAULT_CHOICE.method && (
          <>
            <label class="row">
              <input
                type="checkbox"
                checked={choice.full_schedule}
                onInput={({ currentTarget }) =>
                  choose({ ...choice, full_schedule: currentTarget.checked })
                }
              />
              Full schedule: can take days without a GPU
            </label>
            <p class="muted">
              A paper's method starts afresh and learns only from your labels. It is tested against
              the model in use like any other run. Most read more slowly than the default.
            </p>
          </>
        )}
      </div>
    </details>
  );
}
