import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import { Choice } from "../components/Form";
import { Empty, When } from "../components/feedback";
import { Tabs } from "../components/Tabs";
import { useMap } from "../map/useMap";
import type { TabProps } from "../pages/LotPage";
import type { LotMap, Point, Viewpoint } from "../types";

const PARTS = { editor: "Slots", calibration: "Calibration", plan: "Plan" };
const FRAME_EVERY_MS = 5000;

export interface EditorProps extends TabProps {
  map: LotMap;
  viewpoint: Viewpoint;
  reloadMap: () => Promise<void>;
}

interface Props extends TabProps {
  part: keyof typeof PARTS;
  children: (props: EditorProps) => ComponentChildren;
}

/** What the editor's three parts share: the way between them, and the choice of camera. */
export function EditorFrame({ part, children, ...props }: Props) {
  const { lot, api, live } = props;
  const { query, route } = useLocation();
  const loaded = useMap(api, live);
  const address = (to: string, key: unknown) => `/lots/${lot.slug}/${to}/?viewpoint=${key}`;
  return (
    <When loaded={loaded}>
      {(map) => {
        const { viewpoints } = map;
        const viewpoint =
          viewpoints.find(({ key }) => `${key}` === query.viewpoint) ?? viewpoints[0];
        if (!viewpoint) {
          return (
            <Empty title="This lot has no cameras yet">
              <a href={`/lots/${lot.slug}/setup/`}>Add a camera</a>
            </Empty>
          );
        }
        return (
          <>
            <div class="row">
              <Tabs
                label="Editor"
                current={address(part, viewpoint.key)}
                links={Object.entries(PARTS).map(([path, name]) => [
                  address(path, viewpoint.key),
                  name,
                ])}
              />
              {part !== "plan" && (
                <Choice
                  aria-label="Camera"
                  value={viewpoint.key}
                  options={viewpoints.map(({ key, name }) => [key, name])}
                  onInput={({ currentTarget }) => route(address(part, currentTarget.value))}
                />
              )}
            </div>
            {children({ ...props, map, viewpoint, reloadMap: loaded.reload })}
          </>
        );
      }}
    </When>
  );
}

/** The viewpoint's latest frame, changing seldom, and only once the next one has loaded. */
export function useFrame({ api, live, viewpoint }: EditorProps) {
  const [frame, setFrame] = useState<{ url?: string; size?: Point; isMissing?: boolean }>({});
  const shownAt = useRef(0);
  const at = live.frames[viewpoint.key] ?? 0;
  useEffect(() => {
    const image = new Image();
    image.onload = () => {
      shownAt.current = Date.now();
      setFrame({ url: image.src, size: [image.naturalWidth, image.naturalHeight] });
    };
    image.onerror = () => setFrame((old) => (old.url ? old : { isMissing: true }));
    const timer = setTimeout(
      () => {
        image.src = `${api}/viewpoints/${viewpoint.key}/frame/?at=${at}`;
      },
      Math.max(shownAt.current + FRAME_EVERY_MS - Date.now(), 0),
    );
    return () => clearTimeout(timer);
  }, [api, viewpoint.key, at]);
  return frame;
}

export function NoFrame({ slug }: { slug: string }) {
  return (
    <p class="notice warn">
      No recent frame has arrived from this camera. It appears here as soon as one does.{" "}
      <a href={`/lots/${slug}/setup/`}>Check the camera</a>
    </p>
  );
}
