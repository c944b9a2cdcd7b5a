/** Days are `YYYY-MM-DD` on the lot's clock, whatever the browser's zone. */

import type { State } from "../types";
import type { ReplayedDay } from "./types";

export function dayIn(timeZone: string, at = Date.now()): string {
  const parts = new Intl.DateTimeFormat("en", {
    timeZone,
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
  }).formatToParts(at);
  return ["year", "month", "day"].map((t) => parts.find(({ type }) => type === t)?.value).join("-");
}

export const daysAfter = (day: string, days: number) =>
  new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);

export const clock = (timeZone: string, shown: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat([], { timeZone, ...shown }).format;

/** By key, the slots that existed that many seconds into the day. */
export function statesAt(day: ReplayedDay, second: number): Map<number, State> {
  const all = { ...day.states };
  for (const [at, key, state] of day.changes) {
    if (at > second) break;
    all[key] = state;
  }
  return new Map(
    Object.entries(all).flatMap(([key, state]) => (state === "absent" ? [] : [[+key, state]])),
  );
}

/** Cameras may see nothing at night, so a replay starts when some slot is first known. */
export function firstSeen({ states, changes }: ReplayedDay): number {
  const isKnown = (state: string) => state === "free" || state === "occupied";
  if (Object.values(states).some(isKnown)) return 0;
  return changes.find(([, , state]) => isKnown(state))?.[0] ?? 0;
}

const ROUND_TIMES = [/T/, /T..:00/, /T(00|06|12|18):00/, /T00:00/, /-01T00:00/];

/** The round ones of these local times. uPlot's own ticks slip at the browser's clock changes. */
export function ticksAmong(times: string[], most: number): string[] {
  const choices = ROUND_TIMES.map((round) => times.filter((time) => round.test(time)));
  const roundest = choices.findLast(({ length }) => length >= most / 2) ?? times;
  const every = Math.ceil(roundest.length / most);
  return roundest.filter((_, index) => index % every === 0);
}
