import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { get } from "../api";
import { Empty, When } from "../components/feedback";
import { useLoaded } from "../hooks";
import { useMap } from "../map/useMap";
import type { TabProps } from "../pages/LotPage";
import { DayField } from "./DayField";
import { dayIn, daysAfter } from "./days";
import { HeatMap } from "./HeatMap";
import { MEASURES, NO_DATA, shown, wholePercent } from "./measures";
import { OccupancyChart } from "./OccupancyChart";
import { Replay } from "./Replay";
import { SlotUse } from "./SlotUse";
import { Stays } from "./Stays";
import type { Curve, Dwell, Slots, Use, Week } from "./types";
import "./history.css";

const PERIODS = { Today: 1, "7 days": 7, "4 weeks": 28, Year: 365 };

export function HistoryTab({ lot, api, live }: TabProps) {
  const zone = lot.time_zone;
  const today = dayIn(zone);
  const lastDays = (days: number) => ({ first: daysAfter(today, 1 - days), last: today });
  const [{ first, last }, setPeriod] = useState(lastDays(PERIODS["7 days"]));
  const query = `first_day=${first}&last_day=${last}`;
  const curve = useLoaded(`${api}/history/occupancy/?${query}`, get<Curve>);
  const map = useMap(api, live);
  return (
    <div class="stack history">
      <div class="row">
        {Object.entries(PERIODS).map(([name, days]) => (
          <button
            key={name}
            type="button"
            aria-pressed={last === today && first === lastDays(days).first}
            onClick={() => setPeriod(lastDays(days))}
          >
            {name}
          </button>
        ))}
        <DayField
          label="From"
          value={first}
          max={today}
          set={(day) => setPeriod(day > last ? { first: day, last: day } : { first: day, last })}
        />
        <DayField
          label="To"
          value={last}
          max={today}
          set={(day) => setPeriod(day < first ? { first: day, last: day } : { first, last: day })}
        />
        <span class="muted">Times are in {zone.replaceAll("_", " ")}</span>
      </div>
      <When loaded={curve}>
        {(data) =>
          data.total.occupancy_percent === null ? (
            <Empty title="No slot was seen in this period">
              History starts with a camera's first readings. Try other days, or check the cameras.
            </Empty>
          ) : (
            <>
              <Totals use={data.total} />
              <Card title="Occupancy over time" report="occupancy" {...{ api, query }}>
                <OccupancyChart curve={data} zone={zone} />
              </Card>
              <div class="week-and-stays">
                <Report<Week> title="Occupancy by hour, %" report="heat-map" {...{ api, query }}>
                  {(week) => <HeatMap week={week} />}
                </Report>
                <Report<Dwell> title="Sessions by length" report="dwell" {...{ api, query }}>
                  {(dwell) => <Stays dwell={dwell} />}
                </Report>
              </div>
              <Report<Slots> title="Use of each slot" report="slots" {...{ api, query }}>
                {(slots) => (
                  <When loaded={map}>{(map) => <SlotUse {...{ api, map, slots }} />}</When>
                )}
              </Report>
            </>
          )
        }
      </When>
      {!!map.data?.slots.length && <Replay {...{ api, zone }} map={map.data} />}
    </div>
  );
}

function Totals({ use }: { use: Use }) {
  const figures = [
    ...MEASURES.map((measure) => [measure.name, shown(measure, use), measure.meaning]),
    ["Sessions", use.total_sessions?.toLocaleString() ?? NO_DATA, "stays seen whole"],
    ["Coverage", wholePercent(Math.floor(use.coverage_percent ?? 0)), "of the time was seen"],
  ];
  return (
    <dl class="card totals">
      {figures.map(([name, value, meaning]) => (
        <div key={name}>
          <dt class="muted">{name}</dt>
          <dd>{value}</dd>
          <dd class="muted">{meaning}</dd>
        </div>
      ))}
    </dl>
  );
}

interface CardProps {
  title: string;
  report: string;
  api: string;
  query: string;
}

function Card({
  title,
  report,
  api,
  query,
  children,
}: CardProps & { children: ComponentChildren }) {
  return (
    <section class="card stack" aria-label={title}>
      <header class="row">
        <h2 class="grow">{title}</h2>
        <a class="button" href={`${api}/history/export/?report=${report}&${query}`} download>
          CSV
        </a>
      </header>
      {children}
    </section>
  );
}

function Report<T>(props: CardProps & { children: (data: T) => ComponentChildren }) {
  const loaded = useLoaded(`${props.api}/history/${props.report}/?${props.query}`, get<T>);
  return (
    <Card {...props}>
      <When loaded={loaded}>{props.children}</When>
    </Card>
  );
}
