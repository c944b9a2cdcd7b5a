import { useRef, useState } from "preact/hooks";
import { call, get } from "../api";
import { Loading, Problem } from "../components/feedback";
import { count } from "../format";
import { useAction } from "../hooks";
import type { Polygon } from "../types";
import { accepted, type Base, proposed } from "./drawing";
import type { Draft } from "./useDraft";

const POLL_MS = 500;
const FEW_FRAMES = 4;

interface Search {
  progress: "working" | "done" | "failed";
  frames: number;
  rows: Polygon[][];
}

export function Proposals({ url, draft }: { url: string; draft: Draft<Base> }) {
  const action = useAction();
  const [last, setLast] = useState<{ frames: number; isEmpty: boolean }>();
  // Drawing goes on during a search.
  const latest = useRef(draft);
  latest.current = draft;
  const all = draft.shapes.filter(({ type }) => type === "proposal");
  const some = draft.selected.filter(({ type }) => type === "proposal");
  const [those, which] = some.length ? [some, `${some.length} selected`] : [all, "all"];

  async function find() {
    setLast(undefined);
    let search = await call<Search>("POST", `${url}/proposals/`);
    while (search.progress === "working") {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      search = await get<Search>(`${url}/proposals/`);
    }
    if (search.progress === "failed") throw new Error("The search failed. The log has the cause.");
    const { base, shapes, change } = latest.current;
    const drawn = shapes.filter(({ type }) => type !== "proposal");
    const found = proposed(search.rows, base, drawn);
    if (found.length) change([...drawn, ...found]);
    setLast({ frames: search.frames, isEmpty: !found.length });
  }

  return (
    <section class="card stack" aria-label="Proposals">
      {all.length ? (
        <>
          <p>
            <b>{count(all.length, "proposal")}</b>, dotted. Adjust them as you would slots, and
            accept the right ones.
          </p>
          <div class="row">
            <button
              type="button"
              class="primary"
              onClick={() => draft.change(accepted(those, draft.base, draft.shapes))}
            >
              Accept {which}
            </button>
            <button
              type="button"
              onClick={() => draft.change(draft.shapes.filter((shape) => !those.includes(shape)))}
            >
              Reject {which}
            </button>
          </div>
        </>
      ) : (
        <div class="row">
          <button type="button" disabled={action.busy} onClick={() => action.run(find)}>
            Find slots
          </button>
          {action.busy && <Loading>Looking…</Loading>}
        </div>
      )}
      {last && (last.isEmpty || (all.length > 0 && last.frames < FEW_FRAMES)) && (
        <p class="muted" role="status">
          {last.isEmpty ? "No new slots were found in" : "These come from only"}{" "}
          {count(last.frames, "frame")}. The search does best by day, once a camera with no slots
          has run for some hours.
        </p>
      )}
      <Problem message={action.error} />
    </section>
  );
}
