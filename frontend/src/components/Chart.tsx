import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

/** A CSS variable's colour, looked up at each drawing so that it follows light and dark. */
export const colour =
  (variable: string, alpha = "") =>
  () =>
    getComputedStyle(document.documentElement).getPropertyValue(variable) + alpha;

export const AXIS: uPlot.Axis = {
  stroke: colour("--muted"),
  grid: { stroke: colour("--line"), width: 1 },
  ticks: { show: false },
};

export type ChartOptions = Omit<uPlot.Options, "width">;

interface Props {
  /** Each new object makes the chart anew. */
  options: ChartOptions;
  data: uPlot.AlignedData;
  /** What it shows, for those who cannot see it. */
  label: string;
  class?: string;
}

/** A uPlot chart that is as wide as its place. */
export function Chart({ options, data, label, class: kind = "" }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const size = () => ({ width: element.clientWidth, height: options.height });
    const chart = new uPlot({ ...options, ...size() }, data, element);
    plot.current = chart;
    const observer = new ResizeObserver(() => chart.setSize(size()));
    observer.observe(element);
    const theme = matchMedia("(prefers-color-scheme: dark)");
    theme.onchange = () => chart.redraw();
    return () => {
      theme.onchange = null;
      observer.disconnect();
      chart.destroy();
    };
  }, [options]);
  useEffect(() => plot.current?.setData(data), [data]);
  return <div ref={holder} class={`chart ${kind}`} role="img" aria-label={label} />;
}
