import { useMemo } from "preact/hooks";
import { type Box, centre, pathOf, shrunk, size } from "../map/geometry";
import type { Polygon } from "../types";
import type { Selecting } from "./selecting";
import { isBay, type Shape } from "./shapes";
import type { Draft } from "./useDraft";

const LETTER_PX = 11;
const MAX_LABELS = 250;

interface Props {
  draft: Draft;
  selecting?: Selecting;
  /** Class names for a shape, beside its type. Keep it the same function while it says the same. */
  styleOf?: (shape: Shape) => string;
  pixel: number;
  visible: Box;
}

/** One path for all shapes that look alike, and names only where they can be read. */
export function ShapeLayer({ draft, selecting, styleOf, pixel, visible }: Props) {
  const { shapes, selected, corner } = draft;
  const { paths, labels } = useMemo(() => {
    const groups = new Map<string, Polygon[]>();
    const add = (style: string, polygon: Polygon) =>
      groups.get(style)?.push(polygon) ?? groups.set(style, [polygon]);
    const labels = shapes.map((shape) => {
      const style = styleOf?.(shape) ?? "";
      add(`is-${shape.type} ${style}`, shape.polygon);
      if (style.includes("occupied")) add("is-car", shrunk(shape.polygon, 0.45));
      const text = /warned|faulty/.test(style) ? `⚠ ${shape.name}` : shape.name;
      const room = isBay(shape)
        ? size(shape.polygon) / Math.max(text.length, 2)
        : Number.POSITIVE_INFINITY;
      return { uid: shape.uid, text, at: centre(shape.polygon), room };
    });
    const paths = [...groups].map(([style, all]) => (
      <path key={style} class={style} d={pathOf(all)} />
    ));
    return { paths, labels };
  }, [shapes, styleOf]);
  const [left, top, width, height] = visible;
  const legible = labels.filter(
    ({ text, at: [x, y], room }) =>
      text &&
      room > LETTER_PX * pixel &&
      Math.abs(x - left - width / 2) < width / 2 &&
      Math.abs(y - top - height / 2) < height / 2,
  );
  return (
    <>
      {paths}
      <path class="chosen" d={pathOf(selected.map(({ polygon }) => polygon))} />
      <g font-size={11 * pixel}>
        {legible.length <= MAX_LABELS &&
          legible.map(({ uid, text, at: [x, y] }) => (
            <text key={uid} x={x} y={y}>
              {text}
            </text>
          ))}
      </g>
      {selecting?.handles(pixel).map(({ at: [x, y], role, index }, number) => (
        <circle
          key={number}
          class={`handle ${role} ${role === "corner" && index === corner ? "current" : ""}`}
          cx={x}
          cy={y}
          r={(role === "turn" ? 7 : 4.5) * pixel}
        />
      ))}
      {selecting?.box && <path class="pending" d={pathOf([selecting.box])} />}
    </>
  );
}
