import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, get } from "../api";
import { Field, Form } from "../components/Form";
import { Empty, Loading, Problem } from "../components/feedback";
import { count, dateTime, label, percent } from "../format";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { Summary } from "./types";
import { type Answer, type Crop, type Frame, modelsAnswer, useLabelling } from "./useLabelling";
import { Why } from "./Why";

const CONDITIONS = [
  ...["sunny", "overcast", "rain", "winter", "fog", "glare", "night", "infrared"],
  ...["car_occlusion", "tree_occlusion", "distortion"],
];
const ENOUGH_LABELS = 300;
const ANSWER_KEYS: Record<string, Answer> = { f: "free", o: "occupied", x: "cannot_tell" };
const KEYS = {
  Arrows: "move",
  Space: "flip",
  F: "free",
  O: "occupied",
  X: "cannot tell",
  Z: "undo",
  Enter: "confirm",
};
const flipped = (crop: Crop): Answer => (crop.answer === "free" ? "occupied" : "free");

export function LabelTab({ lot, api }: TabProps) {
  const summary = useLoaded(`${api}/labels/summary/`, get<Summary>);
  const work = useLabelling(api, summary.reload);
  const grid = useRef<HTMLFieldSetElement>(null);
  const { crops = [], cursor = 0 } = work.sheet ?? {};
  const current = crops[cursor];
  const [asked, ask] = useState<number>();

  useLayoutEffect(
    () => (grid.current?.children[cursor] as HTMLElement | undefined)?.focus(),
    [cursor, current?.key],
  );
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const [key, target] = [event.key.toLowerCase(), event.target as HTMLElement];
      const inGrid = target === document.body || grid.current?.contains(target);
      if (asked || !inGrid || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z"))
        return;
      const columns = grid.current
        ? getComputedStyle(grid.current).gridTemplateColumns.split(" ").length
        : 1;
      const step = { arrowright: 1, arrowleft: -1, arrowdown: columns, arrowup: -columns }[key];
      const answer = ANSWER_KEYS[key];
      if (step) work.move(cursor + step);
      else if (answer) work.answer(cursor, answer, cursor + 1);
      else if (key === " " && current) work.answer(cursor, flipped(current));
      // A held key must not confirm pages that nobody has looked at.
      else if (key === "enter") event.repeat || work.confirm();
      else if (key === "z" || key === "u") work.undo();
      else return;
      event.preventDefault();
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  });

  const labelled = summary.data && summary.data.free + summary.data.occupied;
  return (
    <div class="label-layout">
      <div class="stack">
        <div class="card row toolbar">
          <span class="grow">
            <b role="status">{labelled !== undefined && `${count(labelled, "label")} so far.`}</b>{" "}
            <span class="muted">
              Click the wrong ones to flip them, then confirm.{" "}
              <a href={`/lots/${lot.slug}/model/`}>Retrain</a>{" "}
              {(labelled ?? 0) < ENOUGH_LABELS ? `at about ${ENOUGH_LABELS}` : "when you like"}.
            </span>
          </span>
          <button
            type="button"
            disabled={!current}
            onClick={() => work.answer(cursor, "cannot_tell", cursor + 1)}
          >
            Cannot tell
          </button>
          <button type="button" disabled={!work.canUndo || work.busy} onClick={work.undo}>
            Undo
          </button>
          <button
            type="button"
            class="primary"
            disabled={!crops.length || work.busy}
            onClick={work.confirm}
          >
            Confirm {crops.length || ""}
          </button>
        </div>
        <Problem message={work.error} retry={work.sheet ? undefined : work.refresh} />
        {crops.length > 0 ? (
          <fieldset class="crops" ref={grid} aria-label="Crops to check">
            {crops.map((crop, index) => (
              <button
                type="button"
                key={crop.key}
                class={`crop-tile ${crop.answer}`}
                aria-current={index === cursor}
                tabIndex={index === cursor ? 0 : -1}
                onClick={() => work.answer(index, flipped(crop))}
              >
                <img src={`${api}/labels/${crop.key}/crop/`} alt={`Slot ${crop.slot ?? ""}`} />
                <span class="row">
                  <b class="grow">{label(crop.answer)}</b>
                  {crop.answer === modelsAnswer(crop)
                    ? percent(Math.max(crop.p_occupied, 1 - crop.p_occupied), 0)
                    : crop.answer !== "cannot_tell" && "edited"}
                </span>
              </button>
            ))}
          </fieldset>
        ) : work.busy ? (
          <Loading />
        ) : (
          work.sheet && (
            <Empty title="Nothing to check right now">
              <p>
                Cameras keep a frame every half hour and around each change of state. New crops
                appear as they do.
              </p>
              <button type="button" onClick={work.refresh}>
                Look again
              </button>
            </Empty>
          )
        )}
      </div>
      <aside class="stack">
        {current && (
          <section class="card stack" aria-label="The selected crop">
            <div class="row">
              <h2 class="grow">Slot {current.slot}</h2>
              <button type="button" onClick={() => ask(current.key)}>
                Why?
              </button>
            </div>
            <FrameTags api={api} frame={current.frame} onTag={work.tag} />
            <ul class="muted wide-only keys">
              {Object.entries(KEYS).map(([key, does]) => (
                <li key={key}>
                  <kbd>{key}</kbd> {does}
                </li>
              ))}
            </ul>
          </section>
        )}
        {summary.data && <Budget api={api} summary={summary.data} reload={summary.reload} />}
      </aside>
      {asked && <Why api={api} crop={asked} close={() => ask(undefined)} />}
    </div>
  );
}

function FrameTags({
  api,
  frame,
  onTag,
}: {
  api: string;
  frame: Frame;
  onTag: (frame: Frame, conditions: string[]) => void;
}) {
  const has = (condition: string) => frame.conditions.includes(condition);
  return (
    <>
      <figure>
        <img src={`${api}/training-frames/${frame.key}/image/`} alt="The whole frame" />
        <figcaption class="muted">
          {frame.camera_name}
          {frame.taken_at && `, ${dateTime(frame.taken_at)}`}
        </figcaption>
      </figure>
      <fieldset class="row chips" aria-label="Conditions in this frame">
        {CONDITIONS.map((condition) => (
          <button
            type="button"
            key={condition}
            aria-pressed={has(condition)}
            onClick={() =>
              onTag(
                frame,
                CONDITIONS.filter((each) => has(each) !== (each === condition)),
              )
            }
          >
            {label(condition)}
          </button>
        ))}
      </fieldset>
    </>
  );
}

function Budget({
  api,
  summary,
  reload,
}: {
  api: string;
  summary: Summary;
  reload: () => Promise<void>;
}) {
  return (
    <section class="card stack">
      <h2>Collected frames</h2>
      <p class="muted">
        {summary.collected_mb} MB of {summary.budget_mb} MB used. The oldest unlabelled frames make
        way for new ones.
      </p>
      <Form
        submit="Save"
        done="Saved."
        keepValues
        onSubmit={(values) => call("PUT", `${api}/labels/budget/`, values).then(reload)}
      >
        <Field label="Budget in MB">
          <input name="budget_mb" type="number" min={0} required defaultValue={summary.budget_mb} />
        </Field>
      </Form>
    </section>
  );
}
