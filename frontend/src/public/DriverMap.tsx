import { useState } from "preact/hooks";
import { label } from "../format";
import { useNow } from "../hooks";
import { bounds } from "../map/geometry";
import { SlotShapes } from "../map/SlotShapes";
import { STATES, type State } from "../types";
import { ask, askAll, isOverdue, POLL_MS, usePolled } from "./polling";
import type { PublicLevel, PublicSlot } from "./types";

const PLAN_MS = 60_000;
const ZOOMED = 3;

export function DriverMap({ api, isCurrent }: { api: string; isCurrent: boolean }) {
  const plan = usePolled(`${api}/plan/`, ask<{ levels: PublicLevel[] }>, PLAN_MS).heard;
  const { heard } = usePolled(`${api}/slots/`, askAll<PublicSlot>, POLL_MS);
  const now = useNow();
  if (!plan || !heard) return null;
  const slots = new Map(heard.data.map((slot) => [slot.id, slot]));
  const isShown = isCurrent && !isOverdue(heard, now);
  const stateOf = (id: string) => (isShown && slots.get(id)?.state) || "unknown";
  const levels = plan.data.levels.filter((level) => level.slots.length);
  return (
    <>
      {levels.map((level) => (
        <LevelMap
          key={level.key}
          title={levels.length > 1 ? level.name : "Map"}
          {...{ level, slots, stateOf }}
        />
      ))}
    </>
  );
}

interface LevelProps {
  title: string;
  level: PublicLevel;
  slots: Map<string, PublicSlot>;
  stateOf: (id: string) => State;
}

function LevelMap({ title, level, slots, stateOf }: LevelProps) {
  const [selected, select] = useState<string>();
  const [zoom, setZoom] = useState(1);
  const shapes = level.slots.map(({ id, outline }) => ({
    id,
    polygon: outline,
    kind: slots.get(id)?.kind,
  }));
  const box = bounds(
    level.slots.map(({ outline }) => outline),
    1.2,
  );
  const chosen = selected && slots.get(selected);
  return (
    <section class="card view">
      <header class="row">
        <h2>{title}</h2>
        <span class="grow muted">
          {chosen && `${chosen.id} · ${label(chosen.kind)} · ${stateOf(chosen.id)}`}
        </span>
        <button
          type="button"
          aria-label={`Zoom ${zoom === 1 ? "in on" : "out of"} ${title}`}
          onClick={() => setZoom(zoom === 1 ? ZOOMED : 1)}
        >
          {zoom === 1 ? "+" : "−"}
        </button>
      </header>
      <div class="viewport">
        <div class="canvas" style={{ "--zoom": zoom }}>
          <svg class="plan" viewBox={box.join(" ")} aria-label={title}>
            <SlotShapes {...{ shapes, stateOf, selected, select }} />
          </svg>
        </div>
      </div>
      <ul class="row key muted">
        {STATES.map((state) => (
          <li key={state}>
            <span class={`swatch ${state}`} /> {state}
          </li>
        ))}
      </ul>
    </section>
  );
}
