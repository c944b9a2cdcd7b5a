import { useState } from "preact/hooks";
import { call } from "../api";
import { FileButton } from "../components/Form";
import { Loading, Problem } from "../components/feedback";
import { count } from "../format";
import { useAction } from "../hooks";
import { type Base, type FoundLayout, imported } from "./drawing";
import type { Draft } from "./useDraft";

const EXPORTS = { parkweb: "Parkweb", ultralytics: "Ultralytics", coco: "COCO" };

export function LayoutFiles({ url, draft }: { url: string; draft: Draft<Base> }) {
  const action = useAction();
  const [found, setFound] = useState<FoundLayout>();

  async function load(files: File[]) {
    const form = new FormData();
    for (const file of files) form.append("files", file);
    setFound(undefined);
    const layout = await call<FoundLayout>("POST", `${url}/layout/convert/`, form);
    draft.change(imported(layout, draft.base, draft.shapes));
    setFound(layout);
  }

  return (
    <section class="card stack">
      <div class="row">
        <FileButton
          multiple
          disabled={action.busy}
          onFiles={(files) => action.run(() => load(files))}
        >
          Import a layout
        </FileButton>
        {action.busy && <Loading>Reading…</Loading>}
      </div>
      <Problem message={action.error} />
      {found && draft.isChanged && (
        <div class={`notice ${found.notes.length ? "warn" : ""}`} role="status">
          {count(found.slots.length, "slot")} from {found.format} replace those drawn. Check them,
          then save or undo.
          {found.notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </div>
      )}
      <p class="row muted">
        Export:
        {Object.entries(EXPORTS).map(([kind, name]) => (
          <a key={kind} href={`${url}/layout/export/?kind=${kind}`} download title="As last saved">
            {name}
          </a>
        ))}
      </p>
    </section>
  );
}
