import { useMemo, useState } from "preact/hooks";
import { call } from "../api";
import { Choice, Field, FileButton, Form } from "../components/Form";
import { Loading, Problem } from "../components/feedback";
import { count } from "../format";
import { useAction } from "../hooks";
import { bounds, distance, pathOf, scaled } from "../map/geometry";
import { planBounds, Underlay } from "../map/Underlay";
import type { TabProps } from "../pages/LotPage";
import type { Level, Point } from "../types";
import { EditorFrame, type EditorProps } from "./EditorFrame";
import { arrangementOf, planOf, straightened } from "./plan";
import { ShapeLayer } from "./ShapeLayer";
import { Stage } from "./Stage";
import { useSelecting } from "./selecting";
import { moved, reshaped, step } from "./shapes";
import { Keys, type OnConflict, Toolbar } from "./Toolbar";
import { useDraft } from "./useDraft";

const TOOLS = {
  select: ["Select", "v"],
  box: ["Box select", "b"],
  picture: ["Move picture", "p"],
  ruler: ["Ruler", "r"],
} as const;
const { picture: _, ...TOOLS_WITHOUT_PICTURE } = TOOLS;
const KEYS = { "[ and ]": "Turn; with Shift, by 15°" };

export const PlanTab = (props: TabProps) => (
  <EditorFrame {...props} part="plan">
    {(chosen) => <Levels {...chosen} />}
  </EditorFrame>
);

function Levels(props: EditorProps) {
  const { levels } = props.map;
  const [chosen, choose] = useState(props.viewpoint.level);
  const level = levels.find(({ key }) => key === chosen) ?? levels[0];
  return (
    <>
      {levels.length > 1 && (
        <div class="row">
          <Choice
            aria-label="Level"
            options={levels.map(({ key, name }) => [key, name])}
            value={level?.key ?? ""}
            onInput={({ currentTarget }) => choose(Number(currentTarget.value))}
          />
        </div>
      )}
      {level && <Arranging key={level.key} {...props} level={level} />}
    </>
  );
}

function Arranging({ api, map, level, reloadMap }: EditorProps & { level: Level }) {
  const url = `${api}/levels/${level.key}`;
  const draft = useDraft(
    url,
    useMemo(() => planOf(map, level), [map, level]),
  );
  const { shapes, selected } = draft;
  const [tool, setTool] = useState<keyof typeof TOOLS>("select");
  const [ruler, setRuler] = useState<Point[]>([]);
  const action = useAction();
  const selecting = useSelecting(draft, {
    isBoxing: tool === "box",
    canTurn: true,
    canPick: ({ type }) => type !== "picture",
  });
  const picture = shapes.find(({ type }) => type === "picture");
  const slots = selected.filter(({ type }) => type === "slot");
  const cameras = selected.filter(({ type }) => type === "camera");
  const [from, to] = tool === "ruler" ? ruler : [];
  const send = (method: string, path: string, body?: File) =>
    action.run(() => call(method, `${url}/${path}/`, body).then(reloadMap));

  async function save(on_conflict: OnConflict) {
    const arrangement = arrangementOf(draft.base, draft.saved, shapes);
    await call("PATCH", `${url}/plan/`, { ...arrangement, on_conflict }).then(reloadMap);
    return [];
  }

  const changePicture = (change: (polygon: Point[]) => Point[], gesture?: unknown) =>
    picture && draft.change(reshaped(shapes, new Set([picture.uid]), change), gesture);

  async function rescale({ metres }: Record<string, string>) {
    if (!from || !to) return;
    const factor = Number(metres) / distance(from, to);
    const stretch = (polygon: Point[]) =>
      moved(scaled(moved(polygon, step(from, [0, 0])), factor, factor), from);
    changePicture(stretch);
    setRuler(stretch(ruler));
  }

  function chooseSeen() {
    const viewpoints = map.viewpoints.filter(({ key }) => cameras.some((c) => c.key === key));
    const seen = new Set(viewpoints.flatMap(({ slots }) => slots.map(({ id }) => id)));
    draft.choose([...cameras, ...shapes.filter((s) => s.type === "slot" && seen.has(s.name))]);
  }

  function straighten() {
    const row = straightened(slots);
    draft.change(shapes.map((s) => (row.has(s) ? { ...s, polygon: row.get(s) ?? [] } : s)));
  }

  const gestures: Record<typeof tool, Partial<typeof selecting.gestures>> = {
    select: selecting.gestures,
    box: selecting.gestures,
    picture: {
      onDrag: (start) =>
        picture && { move: ({ at }) => changePicture((p) => moved(p, step(start.at, at)), start) },
    },
    ruler: { onTap: ({ at }) => setRuler(ruler.length === 1 ? [...ruler, at] : [at]) },
  };
  const world = planBounds(
    draft.saved.map(({ polygon }) => polygon),
    level,
    5,
  );
  return (
    <Toolbar tools={picture ? TOOLS : TOOLS_WITHOUT_PICTURE} {...{ draft, tool, setTool, save }}>
      <Stage
        label="The plan"
        class={tool === "select" ? "" : "aiming"}
        world={world}
        {...gestures[tool]}
      >
        {(pixel, visible) => (
          <>
            <Underlay {...{ api, level }} box={picture && bounds([picture.polygon], 0)} />
            <ShapeLayer {...{ draft, selecting, pixel, visible }} />
            {from && <circle class="handle" cx={from[0]} cy={from[1]} r={4 * pixel} />}
            {to && <path class="pending" d={pathOf([ruler], false)} />}
          </>
        )}
      </Stage>
      <aside class="stack">
        <section class="card stack" aria-label="Selection">
          {tool === "ruler" ? (
            <p role="status">
              {from && to
                ? `${distance(from, to).toFixed(2)} m on the plan`
                : "Click both ends of something whose length you know."}
            </p>
          ) : selected.length ? (
            <h2>
              {selected.length === 1
                ? selected[0]?.name
                : `${count(selected.length, "shape")} selected`}
            </h2>
          ) : (
            <p class="muted">
              {shapes.some(({ type }) => type === "slot")
                ? "Select slots or a camera, then drag to move them, or drag the round handle to turn them. Saving fixes all of this level's slots where they are shown."
                : "This level has no slots yet. Those that you draw under Slots appear here."}
            </p>
          )}
          {to && picture && (
            <Form submit="Scale the picture" onSubmit={rescale}>
              <Field label="Its true length, m">
                <input name="metres" type="number" step="any" min={0.1} max={10000} required />
              </Field>
            </Form>
          )}
          {slots.length > 0 && (
            <button type="button" onClick={straighten}>
              Lay out as a straight row
            </button>
          )}
          {cameras.length > 0 && (
            <button type="button" onClick={chooseSeen}>
              Select its slots too
            </button>
          )}
        </section>
        <section class="card stack">
          <p class="muted">
            {draft.isChanged
              ? "Save or discard your changes to use these."
              : "A floor plan or an aerial picture can lie under the map. Scale it with the ruler."}
          </p>
          <div class="row" inert={draft.isChanged || action.busy}>
            <FileButton
              accept="image/png,image/jpeg,image/webp"
              onFiles={([file]) => send("PUT", "underlay", file)}
            >
              {level.underlay ? "Replace picture" : "Add a picture"}
            </FileButton>
            {level.underlay && (
              <button
                type="button"
                onClick={() => confirm("Remove the picture?") && send("DELETE", "underlay")}
              >
                Remove picture
              </button>
            )}
            <button
              type="button"
              onClick={() =>
                confirm("Forget every place given by hand on this level?") && send("DELETE", "plan")
              }
            >
              Use measured places
            </button>
          </div>
          {action.busy && <Loading>Working…</Loading>}
          <Problem message={action.error} />
        </section>
        <Keys keys={KEYS} />
      </aside>
    </Toolbar>
  );
}
