import { useState } from "preact/hooks";
import { call } from "../api";
import { FileButton } from "../components/Form";
import { Badge, Problem } from "../components/feedback";
import { count, label } from "../format";
import { useAction } from "../hooks";
import { Realignment } from "./Realignment";
import type { View } from "./types";

interface Props {
  api: string;
  slug: string;
  view: View;
  /** Whether its camera has other views. */
  isPreset: boolean;
  reload: () => Promise<void>;
}

function contentsOf({ slots, masks }: View): string {
  if (slots === undefined) return "";
  const hidden = masks.length ? `, ${count(masks.length, "privacy mask")}` : "";
  return (slots ? count(slots, "slot") : "No slots yet") + hidden;
}

export function ViewRow({ api, slug, view, isPreset, reload }: Props) {
  const url = `${api}/viewpoints/${view.key}/`;
  const action = useAction();
  const [note, setNote] = useState("");
  const [isRealigning, setRealigning] = useState(false);
  const needsFrame = isPreset && !view.referenced_at;

  async function loadLayout(file: File) {
    if (view.slots && !confirm(`Replace the outlines of ${count(view.slots, "slot")}?`)) return;
    setNote("");
    const layout = await call<{ slots: unknown[] }>("PUT", `${url}layout/`, await file.text());
    setNote(`Loaded ${count(layout.slots.length, "slot")} from ${file.name}.`);
  }

  function remove() {
    if (confirm(`Remove the preset ${view.name}? Its slots and labels stay.`))
      action.run(() => call("DELETE", url).then(reload));
  }

  function realigned() {
    setRealigning(false);
    setNote("This frame is now the reference. Slots are read again from the next frame on.");
    reload();
  }

  return (
    <li class="stack">
      <div class="row">
        <span class="row grow muted">
          {isPreset && <b>{view.name}</b>}
          {isPreset && view.trouble && <Badge tone="bad">{label(view.trouble)}</Badge>}
          {needsFrame
            ? "Choose each preset's frame in turn, while the camera is there."
            : contentsOf(view)}
        </span>
        <span class="row">
          <a
            class={`button ${view.slots === 0 && view.read_at ? "primary" : ""}`}
            href={`/lots/${slug}/editor/?viewpoint=${view.key}`}
          >
            Draw slots and masks
          </a>
          <FileButton
            accept=".json"
            onFiles={([file]) => file && action.run(() => loadLayout(file))}
          >
            Load layout
          </FileButton>
          {(isPreset || view.referenced_at) && (
            <button
              type="button"
              class={!isRealigning && (needsFrame || view.trouble === "moved") ? "primary" : ""}
              aria-expanded={isRealigning}
              onClick={() => setRealigning(!isRealigning)}
            >
              {needsFrame ? "Choose frame" : "Realign"}
            </button>
          )}
          {isPreset && (
            <button type="button" onClick={remove}>
              Remove preset
            </button>
          )}
        </span>
      </div>
      {isRealigning && <Realignment url={url} onDone={realigned} />}
      {note && <p role="status">{note}</p>}
      <Problem message={action.error} />
    </li>
  );
}
