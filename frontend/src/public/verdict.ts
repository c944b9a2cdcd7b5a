import type { Period, Schedule } from "../components/WeeklySchedule";
import type { State } from "../types";
import type { PublicLot } from "./types";

export interface Verdict {
  state: State;
  /** A number or a word, to show large. */
  headline: string;
  caption: string;
}

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/** A lot is called full only when every space in it is accounted for. */
export function verdictOf(lot: PublicLot, isCurrent: boolean): Verdict {
  const { total, free, occupied, unknown, closed, is_open } = lot.availability;
  const unmonitored = Math.max((lot.capacity ?? 0) - total, 0);
  const noData = (caption: string): Verdict => ({ state: "unknown", headline: "No data", caption });
  if (!isCurrent) return noData("The count is out of date");
  if (!is_open || (total > 0 && closed === total && !unmonitored)) {
    const caption = lot.opens_at ? `Opens ${clock(lot.opens_at, lot.time_zone, true)}` : "";
    return { state: "closed", headline: "Closed", caption };
  }
  if (free) {
    const caption = free === 1 ? "free space" : "free spaces";
    return { state: "free", headline: `${free}${unknown + unmonitored ? "+" : ""}`, caption };
  }
  if (!occupied) return noData("No recent count");
  if (unknown + unmonitored) {
    return { state: "unknown", headline: "None seen", caption: "Some spaces are not counted" };
  }
  return { state: "occupied", headline: "Full", caption: "No free spaces" };
}

/** On the lot's own clock. */
export function clock(iso: string, timeZone: string, withDay = false): string {
  const weekday = withDay ? "short" : undefined;
  const style = { weekday, hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  return new Date(iso).toLocaleString("en-GB", { ...style, timeZone });
}

export function hoursLines(schedule: Schedule): string[] {
  if (!schedule) return ["Always open"];
  return schedule.length ? schedule.map(periodText) : ["Closed until further notice"];
}

function periodText({ days, start, end }: Period): string {
  const [first = 0, last = 0] = [days[0], days.at(-1)];
  const isRun = days.length > 2 && last - first === days.length - 1;
  const names = isRun ? `${DAYS[first]}–${DAYS[last]}` : days.map((day) => DAYS[day]).join(", ");
  return `${names} ${start}–${end}`;
}
