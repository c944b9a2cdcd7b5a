import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../hooks";
import { Problem } from "./feedback";

interface FormProps {
  submit: string;
  onSubmit: (values: Record<string, string>) => Promise<unknown>;
  keepValues?: boolean;
  /** Shown after it has worked, until the next edit. */
  done?: string;
  children: ComponentChildren;
}

export function Form({ submit, onSubmit, keepValues, done, children }: FormProps) {
  const [isDone, setDone] = useState(false);
  const action = useAction();
  return (
    <form
      class="stack"
      onInput={() => setDone(false)}
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const values = Object.fromEntries(new FormData(form)) as Record<string, string>;
        action.run(async () => {
          setDone(false);
          await onSubmit(values);
          if (!keepValues) form.reset();
          setDone(true);
        });
      }}
    >
      <div class="row fields">
        {children}
        <button type="submit" class="primary" disabled={action.busy}>
          {submit}
        </button>
        {done && (
          <b class="done" role="status">
            {isDone && done}
          </b>
        )}
      </div>
      <Problem message={action.error} />
    </form>
  );
}

export function Field({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children.
    <label class="field">
      {label}
      {children}
    </label>
  );
}

/** A lot's time zone, which is this device's at first. */
export function TimeZoneField({ zone = Intl.DateTimeFormat().resolvedOptions().timeZone }) {
  return (
    <Field label="Time zone">
      <input name="time_zone" list="time-zones" required defaultValue={zone} />
      <datalist id="time-zones">
        {Intl.supportedValuesOf("timeZone").map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </Field>
  );
}

interface ChoiceProps {
  /** Values, each with its text. */
  options: (readonly [string | number, string])[];
  value: string | number;
  onInput: (event: { currentTarget: { value: string } }) => void;
  "aria-label"?: string;
}

export function Choice({ options, ...props }: ChoiceProps) {
  return (
    <select {...props}>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface FileButtonProps {
  onFiles: (files: File[]) => void;
  accept?: string;
  multiple?: boolean;
  folder?: boolean;
  disabled?: boolean;
  children: ComponentChildren;
}

export function FileButton({ onFiles, folder, children, ...attributes }: FileButtonProps) {
  return (
    <label class="button">
      {children}
      <input
        type="file"
        class="unseen"
        {...{ ...attributes, webkitdirectory: folder }}
        onChange={({ currentTarget: input }) => {
          if (input.files?.length) onFiles([...input.files]);
          input.value = "";
        }}
      />
    </label>
  );
}
