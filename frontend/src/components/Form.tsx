import type { ComponentChildren } from "preact";
import { useAction } from "../hooks";
import { Problem } from "./feedback";

interface FormProps {
  submit: string;
  onSubmit: (values: Record<string, string>) => Promise<unknown>;
  keepValues?: boolean;
  children: ComponentChildren;
}

export function Form({ submit, onSubmit, keepValues, children }: FormProps) {
  const action = useAction();
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const values = Object.fromEntries(new FormData(form)) as Record<string, string>;
        action.run(() => onSubmit(values).then(() => keepValues || form.reset()));
      }}
    >
      <div class="row fields">
        {children}
        <button type="submit" class="primary" disabled={action.busy}>
          {submit}
        </button>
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
  children: ComponentChildren;
}

export function FileButton({ onFiles, accept, multiple, folder, children }: FileButtonProps) {
  return (
    <label class="button">
      {children}
      <input
        type="file"
        class="unseen"
        {...{ accept, multiple, webkitdirectory: folder }}
        onChange={({ currentTarget: input }) => {
          if (input.files?.length) onFiles([...input.files]);
          input.value = "";
        }}
      />
    </label>
  );
}
