import { useEffect, useState } from "preact/hooks";
import { getAll } from "../api";
import { Choice, Field } from "../components/Form";
import { Empty, When } from "../components/feedback";
import { Pager, usePaged } from "../components/Pager";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { Camera } from "../types";
import { AlertCard } from "./AlertCard";
import { Coverage } from "./Coverage";
import { ALERT_KINDS, type Alert } from "./types";

const PAGE_SIZE = 24;
const MANY_OUTSIDE = 5;
const STATUSES = {
  open: "Open",
  new: "New",
  acknowledged: "Acknowledged",
  closed: "Closed",
  dismissed: "Dismissed",
  "": "All, with history",
};
const OPEN_ONES = { status: "open", kind: "", camera: "", slot: "", from: "", to: "" };

/** The start of a day on the viewer's own clock, some days after `day`. */
function midnight(day: string, later: number): string {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return date.toJSON() ?? "";
}

/** Of two with one key, the later in the list counts. */
const newestFirst = (alerts: Alert[]) =>
  [...new Map(alerts.map((alert) => [alert.key, alert])).values()].sort(
    (a, b) => Date.parse(b.opened_at) - Date.parse(a.opened_at) || b.key - a.key,
  );

export function AlertsTab(props: TabProps) {
  const { lot, api, live, openAlerts } = props;
  const [filters, setFilters] = useState(OPEN_ONES);
  const [showsFilters, setShowsFilters] = useState(false);
  const { from, to, ...plain } = filters;
  const asked = { ...plain, since: midnight(from, 0), until: midnight(to, 1) };
  const query = new URLSearchParams(Object.entries(asked).filter(([, value]) => value));
  const alerts = usePaged<Alert>(`${api}/alerts/?${query}`, PAGE_SIZE, {
    version: live.alerts + live.snapshots,
  });
  // A dismissed card stays, so that it can be restored and no other slides under the finger.
  const [dismissed, setDismissed] = useState<Alert[]>([]);
  useEffect(() => setDismissed([]), [filters, alerts.number]);
  async function onChange(alert: Alert) {
    const isKept = alert.status === "dismissed";
    if (isKept) setDismissed((old) => [...old, alert]);
    await alerts.reload();
    if (!isKept) setDismissed((old) => old.filter(({ key }) => key !== alert.key));
  }
  const cameras = useLoaded(`${api}/cameras/`, getAll<Camera>);
  const bound = (name: keyof typeof filters) => ({
    value: filters[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      setFilters({ ...filters, [name]: currentTarget.value }),
  });
  const narrowing = Object.entries(filters).filter(([name, value]) => value && name !== "status");
  return (
    <>
      <search class={`row fields alert-filters ${showsFilters ? "" : "folded"}`}>
        <Field label="Show">
          <Choice options={Object.entries(STATUSES)} {...bound("status")} />
        </Field>
        <button
          type="button"
          aria-expanded={showsFilters}
          onClick={() => setShowsFilters(!showsFilters)}
        >
          Filters{narrowing.length > 0 && ` (${narrowing.length})`}
        </button>
        <Field label="Kind">
          <Choice options={[["", "Any"], ...Object.entries(ALERT_KINDS)]} {...bound("kind")} />
        </Field>
        <Field label="Camera">
          <Choice
            options={[["", "Any"], ...(cameras.data ?? []).map((c) => [c.key, c.name] as const)]}
            {...bound("camera")}
          />
        </Field>
        <Field label="From">
          <input type="date" {...bound("from")} />
        </Field>
        <Field label="To">
          <input type="date" {...bound("to")} />
        </Field>
        <Field label="Slot">
          <input placeholder="Any" maxLength={40} {...bound("slot")} />
        </Field>
      </search>
      {openAlerts.filter(({ kind }) => kind === "outside").length >= MANY_OUTSIDE && (
        <p class="notice">
          Many vehicles stand outside any slot. If they are on a street, or in bays that have no
          outline,{" "}
          {lot.role === "admin" ? (
            <a href={`/lots/${lot.slug}/editor/`}>draw the lot's area or the missing slots</a>
          ) : (
            "the lot's admin can draw its area or the missing slots"
          )}
          . Their alerts then close.
        </p>
      )}
      <When loaded={alerts}>
        {({ results }) =>
          results.length || dismissed.length ? (
            <ul class="tiles alerts" aria-label="Alerts">
              {newestFirst([...dismissed, ...results]).map((alert) => (
                <AlertCard key={alert.key} {...{ api, alert, lot, onChange }} />
              ))}
            </ul>
          ) : `${query}` === "status=open" ? (
            <Empty title="No open alerts">
              Bad parking, overstays, a nearly full lot and camera faults appear here as they
              happen.
              <a href="/notifications/">Get them by email</a>
            </Empty>
          ) : (
            <Empty title="No alerts match">
              <button type="button" onClick={() => setFilters({ ...OPEN_ONES, status: "" })}>
                Show all alerts
              </button>
            </Empty>
          )
        }
      </When>
      <Pager paged={alerts} />
      <Coverage {...props} />
    </>
  );
}
