import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Box, distance } from "../map/geometry";
import type { Point } from "../types";

export interface Pointing {
  at: Point;
  /** The world's units in one pixel of the screen. */
  pixel: number;
  event: PointerEvent;
}

export interface Drag {
  move: (pointing: Pointing) => void;
  end?: () => void;
}

export interface Gestures {
  /** Called once the pointer moves, with where it was pressed. With no drag, the view pans. */
  onDrag?: (start: Pointing) => Drag | undefined;
  onTap?: (pointing: Pointing) => void;
  onHover?: (pointing: Pointing) => void;
  /** Says whether it used the key. */
  onKey?: (event: KeyboardEvent, pixel: number) => boolean;
}

interface Props extends Gestures {
  label: string;
  /** What is in view at first. */
  world: Box;
  class?: string;
  children: (pixel: number, visible: Box) => ComponentChildren;
}

const TAP_PX = 4;
const [MIN_ZOOM, MAX_ZOOM] = [0.2, 64];
const KEY_ZOOMS: Record<string, number> = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };
export const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** A drawing that zooms and pans by wheel, pinch, drag and keyboard. */
export function Stage({ label, world, class: kind = "", children, ...gestures }: Props) {
  const element = useRef<SVGSVGElement>(null);
  const [[width, height], setSize] = useState<Point>([800, 600]);
  const fitted = { x: world[0] + world[2] / 2, y: world[1] + world[3] / 2, zoom: 1 };
  const [moved, setView] = useState<typeof fitted>();
  const view = moved ?? fitted;
  const fitPixel = Math.max(world[2] / width, world[3] / height);
  const pixel = fitPixel / view.zoom;
  const visible: Box = [
    view.x - (width * pixel) / 2,
    view.y - (height * pixel) / 2,
    width * pixel,
    height * pixel,
  ];
  const pointers = useRef(new Map<number, Point>()).current;
  const press = useRef<{ start: Pointing; isMoving?: boolean; drag?: Drag } | null>(null);

  useLayoutEffect(() => {
    const svg = element.current as SVGSVGElement;
    const observer = new ResizeObserver(
      () => svg.clientWidth && setSize([svg.clientWidth, svg.clientHeight]),
    );
    observer.observe(svg);
    return () => observer.disconnect();
  }, []);

  function fromMiddle({ clientX, clientY }: MouseEvent): Point {
    const { left, top } = (element.current as SVGSVGElement).getBoundingClientRect();
    return [clientX - left - width / 2, clientY - top - height / 2];
  }

  function pointing(event: PointerEvent): Pointing {
    const [x, y] = fromMiddle(event);
    return { at: [view.x + x * pixel, view.y + y * pixel], pixel, event };
  }

  /** Zooms, so that what was under `from` on the screen comes to lie under `to`. */
  function shift(factor: number, from: Point = [0, 0], to = from) {
    setView((old = fitted) => {
      const zoom = Math.min(Math.max(old.zoom * factor, MIN_ZOOM), MAX_ZOOM);
      const by = (axis: 0 | 1) => (from[axis] / old.zoom - to[axis] / zoom) * fitPixel;
      return { x: old.x + by(0), y: old.y + by(1), zoom };
    });
  }

  function onPointerDown(event: PointerEvent) {
    element.current?.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, fromMiddle(event));
    press.current?.drag?.end?.();
    press.current = { start: pointing(event), isMoving: pointers.size > 1 || event.button > 0 };
  }

  function onPointerMove(event: PointerEvent) {
    const [before, now, pressed] = [
      pointers.get(event.pointerId),
      fromMiddle(event),
      press.current,
    ];
    if (!before || !pressed) return gestures.onHover?.(pointing(event));
    if (!pressed.isMoving) {
      if (distance(before, now) < TAP_PX) return;
      pressed.isMoving = true;
      pressed.drag = gestures.onDrag?.(pressed.start);
    }
    pointers.set(event.pointerId, now);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (pressed.drag) pressed.drag.move(pointing(event));
    else shift(other ? distance(now, other) / distance(before, other) : 1, before, now);
  }

  function onPointerUp(event: PointerEvent) {
    const pressed = press.current;
    if (!pointers.delete(event.pointerId) || pointers.size || !pressed) return;
    press.current = null;
    pressed.drag?.end?.();
    if (!pressed.isMoving && event.type === "pointerup") gestures.onTap?.(pressed.start);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!gestures.onKey?.(event, pixel)) {
      const [zoom, arrow] = [KEY_ZOOMS[event.key], ARROWS[event.key]];
      if (event.ctrlKey || event.metaKey) return;
      if (zoom) shift(zoom);
      else if (arrow) shift(1, [arrow[0] * 60, arrow[1] * 60], [0, 0]);
      else if (event.key === "0") setView(undefined);
      else return;
    }
    event.preventDefault();
  }

  return (
    <div class={`stage ${kind}`} style={{ "--aspect": world[2] / world[3] }}>
      <svg
        ref={element}
        role="application"
        aria-label={label}
        tabindex={0}
        viewBox={visible.join(" ")}
        {...{ onPointerDown, onPointerMove, onPointerUp, onKeyDown }}
        onPointerCancel={onPointerUp}
        onContextMenu={(event) => event.preventDefault()}
        onWheel={(event) => {
          event.preventDefault();
          shift(2 ** (-event.deltaY / (event.ctrlKey ? 100 : 400)), fromMiddle(event));
        }}
      >
        {children(pixel, visible)}
      </svg>
      <div class="row zoom">
        <button type="button" aria-label="Zoom out" onClick={() => shift(1 / 1.5)}>
          −
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => shift(1.5)}>
          +
        </button>
        <button type="button" onClick={() => setView(undefined)}>
          Fit
        </button>
      </div>
    </div>
  );
}
