import { useMemo } from "preact/hooks";
import type uPlot from "uplot";
import { AXIS, Chart, type ChartOptions, colour } from "../components/Chart";
import { clock, ticksAmong } from "./days";
import { wholePercent } from "./measures";
import type { Curve } from "./types";

const HEIGHT = 240;
const TICK_PX = 80;
const TIME = { hour: "numeric", minute: "2-digit" } as const;
const DATE = { day: "numeric", month: "short" } as const;

const secondOf = (time: string) => Date.parse(time) / 1000;

/** A line cannot show a value between two gaps. */
function lonePoints(chart: uPlot, series: number): number[] {
  const values = Array.from(chart.data[series] ?? []);
  return values.flatMap((value, i) =>
    value !== null && values[i - 1] == null && values[i + 1] == null ? [i] : [],
  );
}

const line = (label: string, stroke: string): uPlot.Series => ({
  label,
  stroke: colour(stroke),
  value: (_, value) => wholePercent(value),
  points: { show: false, filter: lonePoints, size: 6, fill: colour(stroke) },
});

function optionsFor({ step, rows }: Curve, zone: string): ChartOptions {
  const [time, date] = [clock(zone, TIME), clock(zone, DATE)];
  const isDaily = step === "day";
  const moment = clock(zone, {
    weekday: "short",
    ...DATE,
    ...(isDaily ? { year: "numeric" } : { ...TIME, timeZoneName: "short" }),
  });
  const starts = new Map(rows.map(({ start }) => [secondOf(start), start]));
  return {
    height: HEIGHT,
    scales: { y: { range: [0, 100] } },
    axes: [
      {
        ...AXIS,
        size: 28,
        splits: (plot, _, from, to) =>
          ticksAmong(
            [...starts].flatMap(([second, start]) =>
              from <= second && second <= to ? [start] : [],
            ),
            plot.width / TICK_PX,
          ).map(secondOf),
        values: (_, ticks) =>
          ticks.map((second) =>
            (isDaily || starts.get(second)?.includes("T00:00") ? date : time)(second * 1000),
          ),
      },
      { ...AXIS, size: 44, values: (_, ticks) => ticks.map(wholePercent) },
    ],
    series: [
      { label: "Time", value: (_, second) => (second === null ? "–" : moment(second * 1000)) },
      { ...line("Occupancy", "--accent"), width: 2, fill: colour("--accent", "22") },
      { ...line("Peak", "--muted"), show: isDaily },
      {
        ...line("Coverage", "--warn"),
        dash: [5, 4],
        show: rows.some(({ coverage_percent: share }) => share && share < 95),
      },
    ],
  };
}

const dataOf = ({ rows }: Curve): uPlot.AlignedData => [
  rows.map((row) => secondOf(row.start)),
  rows.map((row) => row.occupancy_percent),
  rows.map((row) => row.peak_percent),
  rows.map((row) => row.coverage_percent || null),
];

export function OccupancyChart({ curve, zone }: { curve: Curve; zone: string }) {
  const plotted = useMemo(
    () => ({ options: optionsFor(curve, zone), data: dataOf(curve) }),
    [curve, zone],
  );
  return <Chart {...plotted} class="occupancy-chart" label="Occupancy over the period" />;
}
