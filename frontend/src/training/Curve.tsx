import { AXIS, Chart, type ChartOptions, colour } from "../components/Chart";
import type { CurvePoint } from "./types";

const STEPS = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((step) => [step, 2 * step, 5 * step]);
const LINE = { width: 2, points: { show: false } };
const OPTIONS: ChartOptions = {
  height: 170,
  legend: { live: false },
  cursor: { show: false },
  scales: {
    x: { time: false },
    y: { range: (_, __, max) => [0, max || 1] },
    share: { range: [50, 100] },
  },
  axes: [
    { ...AXIS, size: 28, incrs: STEPS },
    { ...AXIS, size: 42 },
    { ...AXIS, size: 42, scale: "share", side: 1, grid: { show: false } },
  ],
  series: [
    { label: "Step" },
    { ...LINE, label: "Loss", stroke: colour("--accent") },
    { ...LINE, label: "% right", stroke: colour("--free"), scale: "share", dash: [6, 4] },
  ],
};

export function Curve({ name, points }: { name: string; points: CurvePoint[] }) {
  return (
    <figure class="curve">
      <figcaption>The {name} network, step by step on its training batches</figcaption>
      <Chart
        label="Loss and accuracy at each step"
        options={OPTIONS}
        data={[
          points.map(([step]) => step),
          points.map(([, loss]) => loss),
          points.map(([, , right]) => right && right * 100),
        ]}
      />
    </figure>
  );
}
