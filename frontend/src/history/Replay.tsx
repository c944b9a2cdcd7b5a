import { useEffect, useState } from "preact/hooks";
import { get } from "../api";
import { Counts } from "../components/Counts";
import { When } from "../components/feedback";
import { useLoaded } from "../hooks";
import { tally } from "../live/stream";
import { PlanView } from "../map/views";
import type { LotMap } from "../types";
import { DayField } from "./DayField";
import { clock, dayIn, firstSeen, statesAt } from "./days";
import type { ReplayedDay } from "./types";

const STEP_S = 60;
const PLAYED_STEP_S = 120;
const PLAYED_EVERY_MS = 80;

interface Props {
  api: string;
  zone: string;
  map: LotMap;
}

export function Replay(props: Props) {
  const today = dayIn(props.zone);
  const [day, setDay] = useState(today);
  const loaded = useLoaded(`${props.api}/history/replay/?day=${day}`, get<ReplayedDay>);
  const earliest = loaded.data?.earliest;
  const when = clock(props.zone, { dateStyle: "medium", timeStyle: "short" });
  return (
    <section class="card stack" aria-label="Replay">
      <header class="row">
        <h2>Replay</h2>
        <span class="grow muted">
          {earliest && `Reaches back to ${when(Date.parse(earliest))}`}
        </span>
        <DayField label="Day" value={day} max={today} set={setDay} />
      </header>
      <When loaded={loaded}>
        {(data) =>
          data.start === data.end ? (
            <p class="muted">No state changes are kept for this day.</p>
          ) : (
            <Player key={day} day={data} {...props} />
          )
        }
      </When>
    </section>
  );
}

function Player({ api, zone, map, day }: Props & { day: ReplayedDay }) {
  const start = Date.parse(day.start);
  const last = (Date.parse(day.end) - start) / 1000 - 1;
  const [second, setSecond] = useState(() => firstSeen(day));
  const [isPlaying, setPlaying] = useState(false);
  const [selected, select] = useState<string>();
  useEffect(() => {
    if (!isPlaying) return;
    if (second >= last) return setPlaying(false);
    const step = () => setSecond(Math.min(last, second + PLAYED_STEP_S));
    const timer = setTimeout(step, PLAYED_EVERY_MS);
    return () => clearTimeout(timer);
  }, [isPlaying, second, last]);
  function playOrPause() {
    if (second >= last) setSecond(firstSeen(day));
    setPlaying(!isPlaying);
  }

  const states = statesAt(day, second);
  const keys = new Map(map.slots.map(({ id, key }) => [id, key]));
  const stateOf = (id: string) => states.get(keys.get(id) ?? 0) ?? "unknown";
  const shown = { hour: "numeric", minute: "2-digit", timeZoneName: "short" } as const;
  const time = clock(zone, shown)(start + second * 1000);
  return (
    <>
      <div class="row player">
        <button type="button" onClick={playOrPause}>
          {isPlaying ? "Pause" : "Play"}
        </button>
        <input
          type="range"
          class="grow"
          aria-label="Time of day"
          aria-valuetext={time}
          max={Math.ceil(last / STEP_S)}
          value={Math.ceil(second / STEP_S)}
          onInput={(event) => setSecond(Math.min(last, event.currentTarget.valueAsNumber * STEP_S))}
        />
        <b>{time}</b>
      </div>
      <div class="slot-use">
        <div class="stack">
          {map.levels.map((level) => (
            <PlanView
              key={level.key}
              title={map.levels.length > 1 ? level.name : "Plan"}
              {...{ api, level, stateOf, selected, select }}
              shapes={map.slots.flatMap(({ key, id, kind, outline, level: on }) =>
                outline && on === level.key && states.has(key)
                  ? [{ id, kind, polygon: outline }]
                  : [],
              )}
              vehicles={[]}
              openAlerts={new Set()}
            />
          ))}
        </div>
        <Counts tally={tally([...states.values()])} />
      </div>
    </>
  );
}
