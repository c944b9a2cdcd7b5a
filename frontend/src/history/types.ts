import type { State } from "../types";

export interface Use {
  occupancy_percent: number | null;
  total_sessions: number | null;
  turnover: number | null;
  average_dwell_time: number | null;
  coverage_percent: number | null;
  closed_percent: number | null;
}

export interface Report<Row> {
  total: Use;
  rows: Row[];
}

export type Curve = Report<Use & { start: string; peak_percent: number | null }> & {
  step: "quarter" | "hour" | "day";
};
export type Week = Report<Use & { weekday: string; hour: number }>;
export type Dwell = Report<{
  from_minutes: number;
  to_minutes: number | null;
  total_sessions: number | null;
}>;
export type SlotRow = Use & { key: number; id: string; kind: string; is_archived: boolean };
export type Slots = Report<SlotRow> & { by_kind: Record<string, Use> };

export type PastState = State | "absent";

export interface ReplayedDay {
  earliest: string | null;
  start: string;
  end: string;
  states: Record<number, PastState>;
  /** Seconds after the start, a slot's key, and its new state. */
  changes: [number, number, PastState][];
}
