import { useState } from "preact/hooks";
import { Choice, Field } from "../components/Form";
import { Problem } from "../components/feedback";
import { count, label, percent } from "../format";
import { KINDS, type LotMap } from "../types";
import { type Base, namesInUse, newSlots, undrawn, ZONES, type Zone } from "./drawing";
import { countedOn, freeNames } from "./rows";
import { moved, type Shape } from "./shapes";
import type { Draft } from "./useDraft";
import type { Finding, Findings } from "./usePreview";

const PROBLEMS_SHOWN = 8;

export function removeSelected(draft: Draft) {
  const { shapes, chosen, corner, selected } = draft;
  const [only] = selected;
  if (only && corner !== undefined && only.polygon.length > 3) {
    const polygon = only.polygon.toSpliced(corner, 1);
    draft.change(shapes.map((shape) => (shape === only ? { ...only, polygon } : shape)));
    draft.setCorner(undefined);
  } else if (only) draft.change(shapes.filter(({ uid }) => !chosen.has(uid)));
}

export function duplicateSelected(draft: Draft<Base>, offset: number) {
  const { base, shapes } = draft;
  const slots = draft.selected.filter(({ type }) => type === "slot");
  const names = freeNames(slots[0]?.name ?? "", slots.length, namesInUse(base, shapes));
  const copies = slots.map(({ polygon }, i) => ({
    name: names[i] ?? "",
    polygon: moved(polygon, [offset, offset]),
  }));
  if (!copies.length) return;
  const made = newSlots(copies, base, shapes);
  draft.change([...shapes, ...made]);
  draft.choose(made);
}

function reading({ p_occupied: p }: Finding): string {
  return p === null
    ? "unknown"
    : `${percent(Math.max(p, 1 - p), 0)} ${p < 0.5 ? "free" : "occupied"}`;
}

interface Props {
  draft: Draft<Base>;
  map: LotMap;
  viewpoint: number;
  findings: Findings;
}

/** The selection's names, kind, level and links. */
export function Inspector({ draft, map, viewpoint, findings }: Props) {
  const { base, shapes, selected } = draft;
  const [error, setError] = useState("");
  const slots = selected.filter(({ type }) => type === "slot");
  const [first] = slots;
  const only = selected.length === 1 ? selected[0] : undefined;
  const finding = only && findings.get(only.polygon);
  const stored = base.slots.find(({ key }) => key === only?.key);
  const alsoSeenBy = map.viewpoints.filter(
    ({ key, slots }) => key !== viewpoint && slots.some(({ id }) => id === stored?.id),
  );
  const shared = (field: "kind" | "level") =>
    slots.every((slot) => slot[field] === first?.[field]) ? (first?.[field] ?? "") : "mixed";
  const mixed = (field: "kind" | "level") =>
    shared(field) === "mixed" ? [["mixed", "Mixed"] as const] : [];

  function replace(make: (slot: Shape, index: number) => Shape) {
    const made = new Map(
      slots.map((slot, index) => [slot, { ...make(slot, index), uid: slot.uid }]),
    );
    draft.change(shapes.map((shape) => made.get(shape) ?? shape));
    setError("");
  }

  const rest = () => shapes.filter((shape) => !slots.includes(shape));
  const becomes = (name: string, { polygon }: Shape) =>
    newSlots([{ name, polygon }], base, rest())[0] as Shape;

  function rename(from: string) {
    const names = slots.map((_, index) => countedOn(from.trim(), index));
    const others = new Set([...rest().map(({ name }) => name), ...undrawn(base, shapes).keys()]);
    const clash = names.find((name) => others.has(name));
    if (clash) setError(`The lot already has a slot ${clash}. If this is that slot, link them.`);
    else if (from.trim()) replace((slot, index) => ({ ...slot, name: names[index] ?? "" }));
  }

  if (!selected.length) return null;
  const linkable = only ? [...undrawn(base, shapes).keys()] : [];
  return (
    <section class="card stack" aria-label="Selection">
      <h2>
        {only
          ? (ZONES[only.type as Zone] ?? `${label(only.type)} ${only.name}`)
          : `${count(selected.length, slots.length < selected.length ? "shape" : "slot")} selected`}
      </h2>
      {first && finding && <p>Reads as {reading(finding)}</p>}
      <Problem message={finding?.fault ?? undefined} />
      {finding?.warning && <p class="notice warn">{finding.warning}</p>}
      {first && (
        <>
          <Field label={only ? "Name" : "Number them from"}>
            <input
              key={`${first.uid} ${first.name}`}
              maxLength={only ? 40 : 36}
              defaultValue={first.name}
              onChange={({ currentTarget }) => rename(currentTarget.value)}
            />
          </Field>
          <Problem message={error} />
          <Field label="Kind">
            <Choice
              options={[...mixed("kind"), ...KINDS.map((kind) => [kind, label(kind)] as const)]}
              value={shared("kind")}
              onInput={({ currentTarget }) => replace((s) => ({ ...s, kind: currentTarget.value }))}
            />
          </Field>
          {map.levels.length > 1 && (
            <Field label="Level">
              <Choice
                options={[...mixed("level"), ...map.levels.map((l) => [l.key, l.name] as const)]}
                value={shared("level") || (map.levels[0]?.key ?? "")}
                onInput={({ currentTarget: { value } }) =>
                  replace((s) => ({ ...s, level: +value }))
                }
              />
            </Field>
          )}
          {alsoSeenBy.length > 0 ? (
            <p class="row">
              <span class="grow">Also seen by {alsoSeenBy.map(({ name }) => name).join(", ")}</span>
              <button
                type="button"
                onClick={() => {
                  const [name = ""] = freeNames(first.name, 1, namesInUse(base, shapes));
                  replace((slot) => becomes(name, slot));
                }}
              >
                Unlink
              </button>
            </p>
          ) : (
            linkable.length > 0 && (
              <Field label="Link to a slot that another camera sees">
                <Choice
                  options={[["", "Not linked"], ...linkable.map((name) => [name, name] as const)]}
                  value=""
                  onInput={({ currentTarget }) => replace((s) => becomes(currentTarget.value, s))}
                />
              </Field>
            )
          )}
        </>
      )}
      <div class="row">
        <button type="button" onClick={() => removeSelected(draft)}>
          {draft.corner !== undefined && (only?.polygon.length ?? 0) > 3
            ? "Delete corner"
            : "Delete"}
        </button>
      </div>
    </section>
  );
}

/** What the model reads over all, and each thing wrong, which selects the shapes that it concerns. */
export function Summary({ draft, findings }: { draft: Draft; findings: Findings }) {
  const slots = draft.shapes.filter(({ type }) => type === "slot");
  const read = slots.flatMap(({ polygon }) => findings.get(polygon)?.p_occupied ?? []);
  const free = read.filter((p) => p < 0.5).length;
  const problems = new Map<string, Shape[]>();
  for (const shape of draft.shapes) {
    const { fault, warning } = findings.get(shape.polygon) ?? {};
    const text = fault ? `${fault}, so it cannot be saved` : warning;
    if (text) problems.get(text)?.push(shape) ?? problems.set(text, [shape]);
  }
  return (
    <section class="card stack" aria-label="Live reading">
      <p>
        <b>{count(slots.length, "slot")}</b>
        {read.length > 0 && `: ${free} free, ${read.length - free} occupied`}
      </p>
      {!draft.shapes.length && <p class="muted">Find slots, draw a row, or import a layout.</p>}
      {slots.length > 0 && !draft.shapes.some(({ type }) => type === "area") && (
        <p class="muted">
          Any vehicle in view that is parked in no slot raises an alert. If the camera also sees a
          street or other bays, draw a <b>Lot area</b>.
        </p>
      )}
      {[...problems].map(([text, shapes]) => (
        <button key={text} type="button" class="notice warn" onClick={() => draft.choose(shapes)}>
          <b>
            {shapes
              .slice(0, PROBLEMS_SHOWN)
              .map(({ name }) => name || ZONES.area)
              .join(", ")}
            {shapes.length > PROBLEMS_SHOWN && ` and ${shapes.length - PROBLEMS_SHOWN} more`}
          </b>
          : {text}.
        </button>
      ))}
    </section>
  );
}
