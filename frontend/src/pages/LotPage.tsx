import { AlertsTab } from "../alerts/AlertsTab";
import type { Alert } from "../alerts/types";
import { get, MANAGE } from "../api";
import { Age, Badge, DeadEnd, Empty, When } from "../components/feedback";
import { Tabs } from "../components/Tabs";
import { ActivityTab } from "../desk/ActivityTab";
import { AuditTab } from "../desk/AuditTab";
import { CalibrationTab } from "../editor/CalibrationTab";
import { PlanTab } from "../editor/PlanTab";
import { SlotsTab } from "../editor/SlotsTab";
import { HistoryTab } from "../history/HistoryTab";
import { useLoaded, useTitle } from "../hooks";
import { type Live, useLive } from "../live/useLive";
import { MapTab } from "../map/MapTab";
import { WebhooksTab } from "../notices/WebhooksTab";
import { SetupTab } from "../setup/SetupTab";
import { ImportTab } from "../training/ImportTab";
import { LabelTab } from "../training/LabelTab";
import { ModelTab } from "../training/ModelTab";
import type { Lot, Page } from "../types";

export interface TabProps {
  lot: Lot;
  /** The lot's address in the API. */
  api: string;
  live: Live;
  openAlerts: Alert[];
  reloadLot: () => Promise<void>;
}

const TABS = [
  { path: "", name: "Map", Body: MapTab },
  { path: "alerts", name: "Alerts", Body: AlertsTab },
  { path: "history", name: "History", Body: HistoryTab },
  { path: "accuracy", name: "Accuracy", Body: AuditTab },
  { path: "editor", name: "Editor", Body: SlotsTab },
  { path: "calibration", under: "editor", Body: CalibrationTab },
  { path: "plan", under: "editor", Body: PlanTab },
  { path: "label", name: "Label", Body: LabelTab },
  { path: "import", name: "Import", Body: ImportTab },
  { path: "model", name: "Model", Body: ModelTab },
  { path: "setup", name: "Set-up", Body: SetupTab },
  { path: "webhooks", name: "Webhooks", Body: WebhooksTab },
  { path: "activity", name: "Activity", Body: ActivityTab },
];
const TAB_COUNTS = { viewer: 3, manager: 4, admin: TABS.length };

export function LotPage({ slug, tab }: { slug: string; tab: string }) {
  const api = `${MANAGE}/lots/${encodeURIComponent(slug)}`;
  const live = useLive(slug);
  const loaded = useLoaded(`${api}/`, get<Lot>, { version: live.staleSince });
  const open = useLoaded(`${api}/alerts/?status=open&page_size=1000`, get<Page<Alert>>, {
    version: live.alerts + live.snapshots,
  }).data;
  const asked = TABS.find(({ path }) => path === tab);
  useTitle([tab && asked?.name, loaded.data?.name ?? slug].filter(Boolean).join(" · "));
  if (loaded.error?.status === 404) {
    return (
      <DeadEnd title="There is no such lot">
        Or you are not a member: its admin can invite you.
      </DeadEnd>
    );
  }
  if (!loaded.data)
    return (
      <>
        <h1 class="unseen">{slug}</h1>
        <When loaded={loaded}>{() => null}</When>
      </>
    );
  const lot = loaded.data;
  const tabs = TABS.slice(0, TAB_COUNTS[lot.role]);
  const { Body, under = tab } = tabs.find(({ path }) => path === tab) ?? {};
  const address = (path: string) => `/lots/${slug}/${path && `${path}/`}`;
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
        <Tabs
          label="Lot"
          class="sections"
          current={address(under)}
          links={tabs
            .filter(({ name }) => name)
            .map(({ path, name }) => [
              address(path),
              <>
                {name}
                {path === "alerts" && !!open?.count && <Badge tone="bad">{open.count}</Badge>}
              </>,
            ])}
        />
      </div>
      {live.staleSince && (
        <p class="notice warn">
          This page is out of date: the server was last heard <Age since={live.staleSince} />. It
          will catch up by itself.
        </p>
      )}
      {Body ? (
        <Body
          lot={lot}
          api={api}
          live={live}
          openAlerts={open?.results ?? []}
          reloadLot={loaded.reload}
        />
      ) : (
        <Empty title={asked ? "This page needs a higher role" : "There is no such page"}>
          {asked && `You are a ${lot.role} here. The lot's admin can change that.`}
          <a href={address("")}>See the map</a>
        </Empty>
      )}
    </>
  );
}
