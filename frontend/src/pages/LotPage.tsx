import { get, MANAGE } from "../api";
import { Age, Badge, Empty, When } from "../components/feedback";
import { useLoaded, useTitle } from "../hooks";
import { type Live, useLive } from "../live/useLive";
import { MapTab } from "../map/MapTab";
import { SetupTab } from "../setup/SetupTab";
import { ImportTab } from "../training/ImportTab";
import { LabelTab } from "../training/LabelTab";
import { ModelTab } from "../training/ModelTab";
import type { Lot } from "../types";

export interface TabProps {
  lot: Lot;
  /** The lot's address in the API. */
  api: string;
  live: Live;
  reloadLot: () => Promise<void>;
}

const TABS = [
  { path: "", name: "Map", Body: MapTab },
  { path: "label", name: "Label", Body: LabelTab },
  { path: "import", name: "Import", Body: ImportTab },
  { path: "model", name: "Model", Body: ModelTab },
  { path: "setup", name: "Set-up", Body: SetupTab },
];

export function LotPage({ slug, tab }: { slug: string; tab: string }) {
  const api = `${MANAGE}/lots/${encodeURIComponent(slug)}`;
  const live = useLive(slug);
  const loaded = useLoaded(`${api}/`, get<Lot>, { version: live.staleSince });
  useTitle(loaded.data?.name ?? slug);
  if (loaded.error?.status === 404) {
    return (
      <Empty title="There is no such lot, or you are not a member of it">
        <a href="/">See your lots</a>
      </Empty>
    );
  }
  if (!loaded.data) return <When loaded={loaded}>{() => null}</When>;
  const lot = loaded.data;
  const tabs = lot.role === "admin" ? TABS : TABS.slice(0, 1);
  const Body = tabs.find(({ path }) => path === tab)?.Body;
  return (
    <>
      <div class="lot-head">
        <div class="row">
          <h1>{lot.name}</h1>
          <span role="status">
            <Badge tone={live.connected ? "good" : "warn"}>
              {live.connected ? "Live" : live.staleSince ? "Reconnecting" : "Connecting"}
            </Badge>
          </span>
        </div>
        {tabs.length > 1 && (
          <nav class="tabs" aria-label="Lot">
            {tabs.map(({ path, name }) => (
              <a
                key={path}
                href={`/lots/${slug}/${path && `${path}/`}`}
                aria-current={path === tab && "page"}
              >
                {name}
              </a>
            ))}
          </nav>
        )}
      </div>
      {live.staleSince && (
        <p class="notice warn">
          This page is out of date: the server was last heard <Age since={live.staleSince} />. It
          will catch up by itself.
        </p>
      )}
      {Body ? (
        <Body lot={lot} api={api} live={live} reloadLot={loaded.reload} />
      ) : (
        <Empty title="There is no such page, or it needs the admin role" />
      )}
    </>
  );
}
