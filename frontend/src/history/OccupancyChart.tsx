import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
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

export function OccupancyChart({ curve, zone }: { curve: Curve; zone: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const colour = (name: string, alpha = "") => {
      return () => getComputedStyle(element).getPropertyValue(name) + alpha;
    };
    const axis = {
      stroke: colour("--muted"),
      grid: { stroke: colour("--line"), width: 1 },
      ticks: { show: false },
    };
    const [time, date] = [clock(zone, TIME), clock(zone, DATE)];
    const isDaily = curve.step === "day";
    const moment = clock(zone, {
      weekday: "short",
      ...DATE,
      ...(isDaily ? { year: "numeric" } : { ...TIME, timeZoneName: "short" }),
    });
    const line = (label: string, stroke: string): uPlot.Series => ({
      label,
      stroke: colour(stroke),
      value: (_, value) => wholePercent(value),
      points: { show: false, filter: lonePoints, size: 6, fill: colour(stroke) },
    });
    const { rows } = curve;
    const starts = rows.map(({ start }) => start);
    const seconds = starts.map(secondOf);
    const chart = new uPlot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        scales: { y: { range: [0, 100] } },
        axes: [
          {
            ...axis,
            size: 28,
            splits: (plot, _, from, to) =>
              ticksAmong(
                starts.filter((_, i) => from <= (seconds[i] ?? 0) && (seconds[i] ?? 0) <= to),
                plot.width / TICK_PX,
              ).map(secondOf),
            values: (_, ticks) =>
              ticks.map((second) => {
                const isMidnight = starts[seconds.indexOf(second)]?.includes("T00:00");
                return (isDaily || isMidnight ? date : time)(second * 1000);
              }),
          },
          { ...axis, size: 44, values: (_, ticks) => ticks.map(wholePercent) },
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
      },
      [
        seconds,
        rows.map((row) => row.occupancy_percent),
        rows.map((row) => row.peak_percent),
        rows.map((row) => row.coverage_percent || null),
      ],
      element,
    );
    const observer = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    observer.observe(element);
    const theme = matchMedia("(prefers-color-scheme: dark)");
    theme.onchange = () => chart.redraw();
    return () => {
      theme.onchange = null;
      observer.disconnect();
      chart.destroy();
    };
  }, [curve, zone]);
  return <div ref={holder} class="occupancy-chart" />;
}
