import { centre, distance } from "../map/geometry";
import type { LotMap, Point, Polygon } from "../types";
import { type Survey, UNJUDGED, type Vehicle } from "./types";

const SAME_VEHICLE_M = 1.5;
const STEPS = [-1, 0, 1];

/** By slot id, why no camera judges parking there. */
export function unjudgedSlots(map: LotMap, surveys: Survey[]): Map<string, string> {
  const reasons = new Map(map.slots.map(({ id }) => [id, "no recent frame was checked"]));
  for (const { viewpoint, unjudged } of surveys) {
    for (const { id } of map.viewpoints.find(({ key }) => key === viewpoint)?.slots ?? []) {
      const why = Object.hasOwn(unjudged, id) && unjudged[id];
      if (!why) reasons.delete(id);
      else if (reasons.has(id)) reasons.set(id, UNJUDGED[why]);
    }
  }
  return reasons;
}

/** A level's vehicles, each once, as the camera that has most to say about it sees it. */
export function vehiclesOn(level: number, surveys: Survey[]): (Vehicle & { outline: Polygon })[] {
  const seen = surveys.flatMap(({ vehicles }) =>
    vehicles.flatMap(({ outline, ...vehicle }) =>
      outline && vehicle.level === level ? [{ ...vehicle, outline, at: centre(outline) }] : [],
    ),
  );
  const say = ({ alert, judged }: Vehicle) => 2 * Number(alert !== null) + Number(judged);
  // By square of the plan, so that each vehicle is compared only with its neighbours.
  const kept = new Map<string, typeof seen>();
  for (const vehicle of seen.sort((a, b) => say(b) - say(a))) {
    const [x, y] = vehicle.at.map((metres) => Math.floor(metres / SAME_VEHICLE_M)) as Point;
    const within = (dx: number, dy: number) => kept.get(`${x + dx} ${y + dy}`) ?? [];
    const near = STEPS.flatMap((dx) => STEPS.flatMap((dy) => within(dx, dy)));
    if (!near.some(({ at }) => distance(at, vehicle.at) < SAME_VEHICLE_M))
      kept.set(`${x} ${y}`, [...within(0, 0), vehicle]);
  }
  return [...kept.values()].flat();
}
