import { useState } from "preact/hooks";
import { get, getAll } from "../api";
import { Choice, Field } from "../components/Form";
import { Empty, When } from "../components/feedback";
import { count } from "../format";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { Camera, Page } from "../types";
import { AlertCard } from "./AlertCard";
import { Coverage } from "./Coverage";
import { ALERT_KINDS, type Alert } from "./types";

const PAGE_SIZE = 24;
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

export function AlertsTab(props: TabProps) {
  const { lot, api, live } = props;
  const [filters, setFilters] = useState(OPEN_ONES);
  const [page, setPage] = useState(1);
  const { from, to, ...plain } = filters;
  const asked = { ...plain, since: midnight(from, 0), until: midnight(to, 1) };
  const query = new URLSearchParams(Object.entries(asked).filter(([, value]) => value));
  const url = `${api}/alerts/?${query}&page_size=${PAGE_SIZE}&page=${page}`;
  const alerts = useLoaded(url, get<Page<Alert>>, { version: live.alerts + live.snapshots });
  const cameras = useLoaded(`${api}/cameras/`, getAll<Camera>);
  // The last page empties as its alerts close.
  if (alerts.error?.status === 404 && page > 1) setPage(page - 1);

  const bound = (name: keyof typeof filters) => ({
    value: filters[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => {
      setFilters({ ...filters, [name]: currentTarget.value });
      setPage(1);
    },
  });
  const isUnfiltered = `${query}` === "status=open";
  return (
    <>
      <search class="card row fields filters">
        <Field label="Show">
          <Choice options={Object.entries(STATUSES)} {...bound("status")} />
        </Field>
        <Field label="Kind">
          <Choice options={[["", "Any"], ...Object.entries(ALERT_KINDS)]} {...bound("kind")} />
        </Field>
        <Field label="Camera">
          <Choice
            options={[["", "Any"], ...(cameras.data ?? []).map((c) => [c.key, c.name] as const)]}
            {...bound("camera")}
          />
        </Field>
        <Field label="Slot">
          <input placeholder="Any" maxLength={40} {...bound("slot")} />
        </Field>
        <Field label="From">
          <input type="date" {...bound("from")} />
        </Field>
        <Field label="To">
          <input type="date" {...bound("to")} />
        </Field>
      </search>
      <When loaded={alerts}>
        {({ results, next, count: total }) =>
          total ? (
            <>
              <ul class="tiles alerts" aria-label="Alerts">
                {results.map((alert) => (
                  <AlertCard key={alert.key} {...{ api, alert, lot }} reload={alerts.reload} />
                ))}
              </ul>
              <div class="row">
                <span class="muted grow" role="status">
                  {count(total, "alert")}
                </span>
                {total > PAGE_SIZE && (
                  <>
                    <button type="button" disabled={page === 1} onClick={() => setPage(page - 1)}>
                      Newer
                    </button>
                    <button type="button" disabled={!next} onClick={() => setPage(page + 1)}>
                      Older
                    </button>
                  </>
                )}
              </div>
            </>
          ) : (
            <Empty title={isUnfiltered ? "No open alerts" : "No alerts match"}>
              Bad parking, overstays, a nearly full lot and camera faults appear here as they
              happen.
            </Empty>
          )
        }
      </When>
      <Coverage {...props} />
    </>
  );
}
