import { centre, size } from "../map/geometry";
import type { Polygon } from "../types";
import type { Vehicle } from "./types";

export interface Footprint {
  polygon: Polygon;
  standing: "offender" | "suspect" | "parked" | "unjudged";
}

/**
 * `open` holds the keys of the open alerts: a dismissed one's vehicle is not marked. A vehicle that
 * seems only to be passing has none, since it is gone long before the next survey.
 */
export function footprintOf(vehicle: Vehicle, polygon: Polygon, open: Set<number>): Footprint[] {
  const { alert, violation, is_confirmed, judged, slots } = vehicle;
  if (alert !== null) return [{ polygon, standing: open.has(alert) ? "offender" : "parked" }];
  if (is_confirmed) return [{ polygon, standing: "suspect" }];
  if (violation && !slots.length) return [];
  return [{ polygon, standing: judged ? "parked" : "unjudged" }];
}

export function Footprints({ footprints }: { footprints: Footprint[] }) {
  return (
    <g class="footprints">
      {footprints.map(({ polygon, standing }) => {
        const [[x, y], radius] = [centre(polygon), size(polygon) * 0.24];
        return (
          <g key={`${x} ${y}`} class={`footprint ${standing}`}>
            <polygon points={polygon.join(" ")} />
            {standing === "offender" && (
              <>
                <circle cx={x} cy={y} r={radius} />
                <text x={x} y={y} font-size={radius * 1.6}>
                  !
                </text>
              </>
            )}
          </g>
        );
      })}
    </g>
  );
}

export function FootprintLegend() {
  return (
    <ul class="legend footprint-legend">
      <li>
        <span class="swatch offender">!</span> alert
      </li>
      <li>
        <span class="swatch suspect" /> being watched
      </li>
      <li>
        <span class="swatch parked" /> vehicle
      </li>
      <li>
        <span class="unjudged-mark">∅</span> not judged
      </li>
    </ul>
  );
}
