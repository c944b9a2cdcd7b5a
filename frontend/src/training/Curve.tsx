import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { CurvePoint } from "./types";

const HEIGHT = 170;

export function Curve({ name, points }: { name: string; points: CurvePoint[] }) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const colour = (variable: string) => () => getComputedStyle(element).getPropertyValue(variable);
    const axis = {
      stroke: colour("--muted"),
      grid: { stroke: colour("--line"), width: 1 },
      ticks: { show: false },
      size: 42,
    };
    const chart = new uPlot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        scales: {
          x: { time: false },
          y: { range: (_, __, max) => [0, max || 1] },
          share: { range: [50, 100] },
        },
        axes: [
          { ...axis, size: 28 },
          axis,
          { ...axis, scale: "share", side: 1, grid: { show: false } },
        ],
        series: [
          { label: "Step" },
          { label: "Loss", stroke: colour("--accent"), width: 2, points: { show: false } },
          {
            label: "% right",
            scale: "share",
            stroke: colour("--free"),
            width: 2,
            dash: [6, 4],
            points: { show: false },
          },
        ],
      },
      [[], [], []],
      element,
    );
    plot.current = chart;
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
  }, []);
  useEffect(() => {
    plot.current?.setData([
      points.map(([step]) => step),
      points.map(([, loss]) => loss),
      points.map(([, , right]) => right && right * 100),
    ]);
  }, [points]);
  return (
    <figure class="curve">
      <figcaption>The {name} network, on its training batches</figcaption>
      <div ref={holder} />
    </figure>
  );
}
