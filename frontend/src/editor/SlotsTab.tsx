import { useCallback, useMemo, useState } from "preact/hooks";
import { call, get } from "../api";
import { Problem, When } from "../components/feedback";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import { type Drawing, editOf, loadedFrom } from "./drawing";
import { EditorFrame, type EditorProps, NoFrame, useFrame } from "./EditorFrame";
import { duplicateSelected, Inspector, removeSelected, Summary } from "./Inspector";
import { LayoutFiles } from "./LayoutFiles";
import { Proposals } from "./Proposals";
import { ShapeLayer } from "./ShapeLayer";
import { Stage } from "./Stage";
import { useSelecting } from "./selecting";
import type { Shape } from "./shapes";
import { Keys, type OnConflict, Toolbar } from "./Toolbar";
import { useTracing } from "./tracing";
import { useDraft } from "./useDraft";
import { type Finding, usePreview } from "./usePreview";

const TOOLS = {
  select: ["Select", "v"],
  box: ["Box select", "b"],
  row: ["Row", "r"],
  slot: ["Slot", "s"],
  area: ["Lot area", "a"],
  no_parking: ["No parking", "n"],
  mask: ["Mask", "m"],
} as const;
const KEYS = { "Delete, Ctrl D": "Delete, duplicate", "V B R S A N M": "Tools" };

export const SlotsTab = (props: TabProps) => (
  <EditorFrame {...props} part="editor">
    {(chosen) => <Opening key={chosen.viewpoint.key} {...chosen} />}
  </EditorFrame>
);

function Opening(props: EditorProps) {
  const url = `${props.api}/viewpoints/${props.viewpoint.key}`;
  const loaded = useLoaded(`${url}/drawing/`, get<Drawing>, { version: props.live.snapshots });
  return (
    <When loaded={loaded}>
      {(drawing) => <Editing {...props} {...{ url, drawing }} reload={loaded.reload} />}
    </When>
  );
}

function styleFor({ p_occupied = null, warning, fault }: Partial<Finding> = {}): string {
  const state = p_occupied === null ? "" : p_occupied < 0.5 ? "free" : "occupied";
  return fault ? "faulty" : warning ? `${state} warned` : state;
}

interface Props extends EditorProps {
  url: string;
  drawing: Drawing;
  reload: () => Promise<void>;
}

function Editing({ url, drawing, reload, ...props }: Props) {
  const { map, viewpoint, live } = props;
  const frame = useFrame(props);
  const [frameWidth, frameHeight] = frame.size ?? [viewpoint.width, viewpoint.height];
  const latest = useMemo(
    () => loadedFrom({ ...drawing, width: frameWidth, height: frameHeight }),
    [drawing, frameWidth, frameHeight],
  );
  const draft = useDraft(url, latest);
  const { base, shapes } = draft;
  const { width, height } = base;
  const [tool, setTool] = useState<keyof typeof TOOLS>("select");
  const selecting = useSelecting(draft, { isBoxing: tool === "box" });
  const tracing = useTracing(draft, tool === "select" || tool === "box" ? undefined : tool);
  const version = `${frame.url} ${live.calibrations}`;
  const { findings, error } = usePreview(`${url}/preview/`, base, shapes, version);
  const styleOf = useCallback(({ polygon }: Shape) => styleFor(findings.get(polygon)), [findings]);

  async function save(on_conflict: OnConflict) {
    const edit = { ...editOf(base, shapes), on_conflict };
    const { notes } = await call<{ notes: string[] }>("PATCH", `${url}/drawing/`, edit);
    await reload();
    return notes;
  }

  function onKey(event: KeyboardEvent, pixel: number): boolean {
    const { key, ctrlKey, metaKey } = event;
    if (tracing?.gestures.onKey?.(event, pixel)) return true;
    if (key === "Delete" || key === "Backspace") removeSelected(draft);
    else if (key === "d" && (ctrlKey || metaKey)) duplicateSelected(draft, 12 * pixel);
    else if (key === "Escape" && tool !== "select") setTool("select");
    else return selecting.gestures.onKey(event, pixel);
    return true;
  }

  return (
    <Toolbar tools={TOOLS} {...{ draft, tool, setTool, save }}>
      <div class="stack">
        {frame.isMissing && <NoFrame slug={props.lot.slug} />}
        <Stage
          label="The frame, with its slots and zones"
          class={`photo ${tool === "select" ? "" : "aiming"}`}
          world={[0, 0, width, height]}
          {...(tracing ?? selecting).gestures}
          onKey={onKey}
        >
          {(pixel, visible) => (
            <>
              <image href={frame.url} {...{ width, height }} preserveAspectRatio="none" />
              <ShapeLayer
                {...{ draft, styleOf, pixel, visible }}
                selecting={tracing ? undefined : selecting}
              />
              {tracing?.layer(pixel)}
            </>
          )}
        </Stage>
      </div>
      <aside class="stack">
        {tracing?.panel}
        <Inspector
          key={draft.selected[0]?.uid}
          {...{ draft, map, findings }}
          viewpoint={viewpoint.key}
        />
        <Summary {...{ draft, findings }} />
        <Problem message={error} />
        <Proposals {...{ url, draft }} />
        <LayoutFiles {...{ url, draft }} />
        <Keys keys={KEYS} />
      </aside>
    </Toolbar>
  );
}
