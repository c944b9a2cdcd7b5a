import { useState } from "preact/hooks";
import { label } from "../format";
import { centre, shrunk, size } from "../map/geometry";
import { planBounds, Underlay } from "../map/Underlay";
import type { Level, LotMap } from "../types";
import { MEASURES, type Measure, OCCUPANCY, shade, shown } from "./measures";
import type { SlotRow, Slots, Use } from "./types";

const RANKED = 5;

export function SlotUse({ api, map, slots }: { api: string; map: LotMap; slots: Slots }) {
  const [measure, setMeasure] = useState(OCCUPANCY);
  const [zoom, setZoom] = useState(1);
  const ranked = slots.rows
    .filter((row) => measure.of(row) !== null)
    .sort((a, b) => (measure.of(b) ?? 0) - (measure.of(a) ?? 0));
  const most = measure.most ?? (ranked[0] && measure.of(ranked[0])) ?? 0;
  const named = (rows: SlotRow[]) =>
    rows.map((row): [string, Use] => [row.is_archived ? `${row.id} (archived)` : row.id, row]);
  return (
    <div class="slot-use">
      <div class="stack">
        <div class="row">
          {MEASURES.map((each) => (
            <button
              key={each.name}
              type="button"
              aria-pressed={each === measure}
              onClick={() => setMeasure(each)}
            >
              {each.name}
            </button>
          ))}
          <span class="grow" />
          <label class="row muted">
            Zoom
            <input
              type="range"
              min={1}
              max={8}
              step={0.5}
              value={zoom}
              onInput={(event) => setZoom(event.currentTarget.valueAsNumber)}
            />
          </label>
        </div>
        {map.levels.map((level) => (
          <LevelUse key={level.key} {...{ api, map, level, slots, measure, most, zoom }} />
        ))}
      </div>
      <div class="stack">
        <UseTable
          title="Kind"
          rows={Object.entries(slots.by_kind).map(([kind, use]) => [label(kind), use])}
        />
        <UseTable title="Highest" rows={named(ranked.slice(0, RANKED))} />
        <UseTable title="Lowest" rows={named(ranked.slice(RANKED).slice(-RANKED).reverse())} />
      </div>
    </div>
  );
}

interface LevelUseProps {
  api: string;
  map: LotMap;
  level: Level;
  slots: Slots;
  measure: Measure;
  most: number;
  zoom: number;
}

function LevelUse({ api, map, level, slots, measure, most, zoom }: LevelUseProps) {
  const uses = new Map(slots.rows.map((row) => [row.key, row]));
  const drawn = map.slots.flatMap(({ key, id, outline, level: on }) =>
    outline && on === level.key ? [{ id, outline, use: uses.get(key) }] : [],
  );
  if (!drawn.length) return null;
  const outlines = drawn.map(({ outline }) => outline);
  return (
    <div class="viewport" tabindex={0}>
      {map.levels.length > 1 && <h3>{level.name}</h3>}
      <div class="canvas" style={{ "--zoom": zoom }}>
        {/* biome-ignore lint/a11y/noSvgWithoutTitle: each slot has its own. */}
        <svg class="plan" viewBox={planBounds(outlines, level).join(" ")}>
          <Underlay api={api} level={level} />
          {drawn.map(({ id, outline, use }) => {
            const [[x, y], font] = [centre(outline), size(outline) * 0.22];
            const facts = MEASURES.map((each) => `${each.name}: ${shown(each, use)}`);
            return (
              <g key={id} data-use={id} {...shade(use ? measure.of(use) : null, most)}>
                <title>{[id, ...facts].join("\n")}</title>
                <polygon points={shrunk(outline, 0.96).join(" ")} />
                <text x={x} y={y - font * 0.7} font-size={font * Math.min(0.9, 4.5 / id.length)}>
                  {id}
                </text>
                <text class="value" x={x} y={y + font * 0.7} font-size={font}>
                  {shown(measure, use)}
                </text>
              </g>
            );
          })}
        </svg>
      </div>
    </div>
  );
}

function UseTable({ title, rows }: { title: string; rows: [string, Use][] }) {
  if (!rows.length) return null;
  return (
    <table>
      <thead>
        <tr>
          {[title, ...MEASURES.map(({ name }) => name)].map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([name, use], index) => (
          <tr key={index}>
            <th scope="row">{name}</th>
            {MEASURES.map((each) => (
              <td key={each.name}>{shown(each, use)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
