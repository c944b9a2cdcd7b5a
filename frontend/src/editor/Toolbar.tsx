import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ApiError } from "../api";
import { Problem } from "../components/feedback";
import { count } from "../format";
import { useAction } from "../hooks";
import type { Draft } from "./useDraft";

export type OnConflict = "refuse" | "mine" | "theirs";
/** By tool: its name and its key. */
export type Tools<Tool extends string> = Partial<Record<Tool, readonly [string, string]>>;

interface Props<Tool extends string> {
  draft: Draft;
  tools: Tools<Tool>;
  tool: Tool;
  setTool: (tool: Tool) => void;
  /** Stores the draft and reloads it. Gives notes to show. */
  save: (onConflict: OnConflict) => Promise<string[]>;
  children: ComponentChildren;
}

/** The tools, undo and saving, with their keys, above the editor that they act on. */
export function Toolbar<Tool extends string>(props: Props<Tool>) {
  const { draft, tools, tool, setTool, children } = props;
  const action = useAction();
  const [notes, setNotes] = useState<string[]>();
  const [isConflict, setConflict] = useState(false);
  // The editor is inert while it saves, which takes the focus from it.
  const focused = useRef<HTMLElement | null>(null);
  useEffect(() => {
    if (!action.busy) focused.current?.focus({ preventScroll: true });
  }, [action.busy]);
  const entries = Object.entries(tools) as [Tool, [string, string]][];

  function save(onConflict: OnConflict) {
    const proposals = draft.shapes.filter(({ type }) => type === "proposal").length;
    const question = `Save, and drop ${count(proposals, "proposal")} that you have not accepted?`;
    if (proposals && onConflict === "refuse" && !confirm(question)) return;
    action.run(async () => {
      focused.current = document.activeElement as HTMLElement;
      setConflict(false);
      const saved = await props.save(onConflict).catch((error: ApiError) => {
        setConflict(error.status === 409);
        throw error;
      });
      setNotes(saved);
      draft.markSaved();
    });
  }

  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const [key, isCommand] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
      const isTyping = (event.target as Element).matches("input, select");
      const picked = entries.find(([, [, letter]]) => letter === key)?.[0];
      if (action.busy || event.altKey) return;
      if (isCommand && key === "s") draft.isChanged && save("refuse");
      else if (isTyping) return;
      else if (isCommand && key === "z") (event.shiftKey ? draft.redo : draft.undo)?.();
      else if (isCommand && key === "y") draft.redo?.();
      else if (!isCommand && picked) setTool(picked);
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });

  return (
    <>
      <div class="row" role="toolbar" aria-label="Tools">
        <div class="scroller grow tools">
          {entries.map(([each, [name, letter]]) => (
            <button
              key={each}
              type="button"
              title={`${name} (${letter.toUpperCase()})`}
              aria-pressed={each === tool}
              onClick={() => setTool(each)}
            >
              {name}
            </button>
          ))}
        </div>
        <div class="row saving">
          <span class="muted grow" role="status">
            {draft.isChanged ? "Not saved" : notes && "Saved"}
          </span>
          <button type="button" disabled={!draft.undo} onClick={draft.undo}>
            Undo
          </button>
          <button type="button" disabled={!draft.redo} onClick={draft.redo}>
            Redo
          </button>
          <button
            type="button"
            disabled={!draft.isChanged}
            onClick={() =>
              confirm("Throw away all changes since the last save?") && draft.discard()
            }
          >
            Discard
          </button>
          <button
            type="button"
            class="primary"
            disabled={!draft.isChanged || action.busy}
            onClick={() => save("refuse")}
          >
            Save
          </button>
        </div>
      </div>
      {draft.isChanged && isConflict ? (
        <div class="notice warn row" role="alert">
          <span class="grow">{action.error} Your other changes are kept either way.</span>
          <button type="button" onClick={() => save("mine")}>
            Keep mine
          </button>
          <button type="button" onClick={() => save("theirs")}>
            Keep theirs
          </button>
        </div>
      ) : (
        <Problem message={draft.isChanged ? action.error : ""} />
      )}
      {!draft.isChanged && !!notes?.length && <p class="notice warn">{notes.join(" ")}</p>}
      <div class="editor" inert={action.busy}>
        {children}
      </div>
    </>
  );
}

export function Keys({ keys }: { keys: Record<string, string> }) {
  const shared = {
    "Wheel, pinch, + − 0": "Zoom",
    "Shift-click, Shift-drag": "Select more",
    ", and .": "Previous, next",
    Arrows: "Nudge, or pan",
    C: "Next corner",
    "Alt-drag": "No snapping",
    "Ctrl A, Z, Y, S": "All, undo, redo, save",
  };
  return (
    <details class="card wide-only">
      <summary>Keys</summary>
      <dl class="facts">
        {Object.entries({ ...shared, ...keys }).flatMap(([key, does]) => [
          <dt key={key}>{key}</dt>,
          <dd key={does}>{does}</dd>,
        ])}
      </dl>
    </details>
  );
}
