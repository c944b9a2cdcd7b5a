import type { Use } from "./types";

export const NO_DATA = "–";

export const wholePercent = (value: number | null) =>
  value === null ? NO_DATA : `${Math.round(value)}%`;

export function stay(minutes: number): string {
  if (minutes < 59.5) return `${Math.round(minutes)} min`;
  return `${(minutes / 60).toLocaleString([], { maximumFractionDigits: 1 })} h`;
}

export interface Measure {
  name: string;
  meaning: string;
  of: (use: Use) => number | null;
  format: (value: number) => string;
  /** The top of its colour scale, where that is not the highest value. */
  most?: number;
}

export const OCCUPANCY: Measure = {
  name: "Occupancy",
  meaning: "of the time seen",
  of: (use) => use.occupancy_percent,
  format: wholePercent,
  most: 100,
};

export const MEASURES: Measure[] = [
  OCCUPANCY,
  {
    name: "Turnover a day",
    meaning: "sessions in each slot",
    of: ({ turnover }) => turnover && turnover * 24,
    format: (value) => value.toFixed(1),
  },
  {
    name: "Average stay",
    meaning: "of a session",
    of: (use) => use.average_dwell_time,
    format: stay,
  },
];

export function shown({ of, format }: Measure, use?: Use): string {
  const value = use ? of(use) : null;
  return value === null ? NO_DATA : format(value);
}

/** The class and style that colour a cell or a slot. */
export const shade = (value: number | null, most: number) =>
  value === null
    ? { class: "shaded gap" }
    : { class: "shaded", style: { "--share": value / (most || 1) } };
