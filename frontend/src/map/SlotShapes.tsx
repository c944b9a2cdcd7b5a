import { label } from "../format";
import type { Polygon, State } from "../types";
import { centre, shrunk, size } from "./geometry";

export interface Shape {
  id: string;
  polygon: Polygon;
  kind?: string;
  /** The footprint of the vehicle in it, where that is known. */
  car?: Polygon;
  /** Why parking here is not judged, if it is not. */
  unjudged?: string;
}

export interface Selection {
  stateOf: (id: string) => State;
  selected?: string;
  select: (id: string) => void;
  /** Slots chosen together, to close or reopen. Moving among slots then chooses none. */
  marked?: ReadonlySet<string>;
}

// A mark beside the colour, so that no state rests on colour alone.
const MARKS: Record<State, string> = { free: "", occupied: "", unknown: "?", closed: "✕" };
const KIND_MARKS: Record<string, string> = {
  accessible: "ACC",
  ev: "EV",
  family: "FAM",
  motorcycle: "MC",
  loading: "LOAD",
  reserved: "RES",
};
const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** It begins with what the slot shows, which is what someone would say to choose it by voice. */
const spoken = (id: string, state: State, kind: string) =>
  kind === "standard"
    ? `${id}: ${state}`
    : `${id}${MARKS[state] ? "" : ` ${KIND_MARKS[kind]}`}: ${state}, ${label(kind)}`;

/** Slots as one tab stop; the arrow keys move among them. */
export function SlotShapes(props: Selection & { shapes: Shape[] }) {
  const { shapes, stateOf, selected, select, marked } = props;
  const tabStop = shapes.some(({ id }) => id === selected) ? selected : shapes[0]?.id;

  function onKeyDown(event: KeyboardEvent, index: number) {
    const step = ["Enter", " "].includes(event.key) ? 0 : STEPS[event.key];
    const next = step === undefined ? undefined : shapes[index + step];
    if (!next) return;
    event.preventDefault();
    if (!marked || !step) select(next.id);
    const group = (event.currentTarget as Element).parentElement;
    (group?.children[shapes.indexOf(next)] as SVGElement | undefined)?.focus();
  }

  return (
    <g>
      {shapes.map(({ id, polygon, kind = "standard", car, unjudged }, index) => {
        const state = stateOf(id);
        const [x, y] = centre(polygon);
        const fontSize = size(polygon) * Math.min(0.3, 0.95 / id.length);
        const mark = MARKS[state] || KIND_MARKS[kind];
        return (
          // biome-ignore lint/a11y/useSemanticElements: SVG has no button element.
          <g
            key={id}
            class={`slot ${state}`}
            data-slot={id}
            data-state={state}
            role="button"
            aria-label={spoken(id, state, kind)}
            aria-pressed={marked ? marked.has(id) : id === selected}
            tabindex={id === tabStop ? 0 : -1}
            onClick={({ currentTarget }) => {
              select(id);
              // Once the panel has made room for it.
              if (!marked) setTimeout(() => currentTarget.scrollIntoView({ block: "nearest" }));
            }}
            onKeyDown={(event) => onKeyDown(event, index)}
          >
            {unjudged && <title>Parking is not judged: {unjudged}</title>}
            <polygon class="bay" points={shrunk(polygon, 0.96).join(" ")} />
            {state === "occupied" && (
              <polygon
                class="car"
                points={(car ? shrunk(car, 0.94) : shrunk(polygon, 0.66)).join(" ")}
                stroke-width={size(polygon) * 0.1}
              />
            )}
            <text x={x} y={mark ? y - fontSize * 0.5 : y} font-size={fontSize}>
              {id}{" "}
            </text>
            {unjudged && (
              <text
                class="unjudged-mark"
                x={x}
                y={y - fontSize * (mark ? 1.6 : 1.15)}
                font-size={size(polygon) * 0.2}
              >
                ∅
              </text>
            )}
            {mark && (
              <text
                class="mark"
                x={x}
                y={y + fontSize * 0.7}
                font-size={size(polygon) * (MARKS[state] ? 0.26 : 0.17)}
              >
                {mark}
              </text>
            )}
          </g>
        );
      })}
    </g>
  );
}
