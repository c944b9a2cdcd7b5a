import { useLayoutEffect, useState } from "preact/hooks";
import { type Dated, dated } from "../alerts/dated";
import type { Survey } from "../alerts/types";
import type { JobMessage } from "../training/types";
import type { State } from "../types";
import { advance, type StatesMessage, type Stream } from "./stream";

const PING_MS = 3000;
// Counted in pings rather than seconds, since a background tab's timers may run a minute apart.
const MAX_UNANSWERED_PINGS = 2;
const MAX_RETRY_MS = 5000;
const MIN_FRAME_GAP_MS = 900;
// A time limit ends for many slots at once, and their list is fetched once for all.
const ALERTS_GATHER_MS = 200;

export interface Live {
  states: ReadonlyMap<string, State>;
  connected: boolean;
  /** When the connection was last known to work; null while it does, and before the first try ends. */
  staleSince: number | null;
  /** Counts snapshots. Each may mean that slots or cameras have changed. */
  snapshots: number;
  /** When each viewpoint last announced a frame. */
  frames: Record<number, number>;
  jobs: Record<string, JobMessage>;
  /** Counts changes to alerts. */
  alerts: number;
  /** Counts new calibrations, each of which may move slots on the plan. */
  calibrations: number;
  /** Those that have come since the last snapshot, by viewpoint. */
  surveys: Record<number, Dated>;
}

const START: Live = {
  states: new Map(),
  connected: false,
  staleSince: null,
  snapshots: 0,
  frames: {},
  jobs: {},
  alerts: 0,
  calibrations: 0,
  surveys: {},
};

/** Follows a lot's socket, reconnecting and resynchronising by itself. */
export function useLive(slug: string): Live {
  const [live, setLive] = useState(START);
  useLayoutEffect(() => {
    let socket: WebSocket;
    let stream: Stream | null = null;
    let alertsDue = 0;
    let [heardAt, unanswered, failures, retry] = [Date.now(), 0, 0, 0];
    const change = (patch: (old: Live) => Partial<Live>) =>
      setLive((old) => ({ ...old, ...patch(old) }));

    function connect() {
      [unanswered, retry] = [0, 0];
      socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/lots/${slug}/`);
      socket.onmessage = ({ data }) => receive(JSON.parse(data));
      socket.onclose = reconnect;
    }

    function hangUp() {
      socket.onmessage = socket.onclose = null;
      socket.close();
    }

    function reconnect() {
      hangUp();
      change(() => ({ connected: false, staleSince: heardAt }));
      const wait = Math.min(250 * 2 ** failures++, MAX_RETRY_MS) * (0.5 + Math.random() / 2);
      retry = window.setTimeout(connect, wait);
    }

    function receive(message: StatesMessage | JobMessage | MemberMessage) {
      const now = Date.now();
      [heardAt, unanswered] = [now, 0];
      if (message.type === "snapshot" || message.type === "update") {
        stream = advance(stream, message);
        if (!stream) return reconnect();
        failures = 0;
        const [{ states }, added] = [stream, Number(message.type === "snapshot")];
        change((old) => ({
          states,
          connected: true,
          staleSince: null,
          snapshots: old.snapshots + added,
          surveys: added ? {} : old.surveys,
        }));
      } else if (message.type === "frame") {
        const { viewpoint } = message;
        change(({ frames }) =>
          now - (frames[viewpoint] ?? 0) < MIN_FRAME_GAP_MS
            ? {}
            : { frames: { ...frames, [viewpoint]: now } },
        );
      } else if (message.type === "job") {
        change(({ jobs }) => ({ jobs: { ...jobs, [`${message.kind}:${message.key}`]: message } }));
      } else if (message.type === "alert") {
        alertsDue ||= window.setTimeout(() => {
          alertsDue = 0;
          change(({ alerts }) => ({ alerts: alerts + 1 }));
        }, ALERTS_GATHER_MS);
      } else if (message.type === "calibration") {
        change(({ calibrations }) => ({ calibrations: calibrations + 1 }));
      } else if (message.type === "vehicles") {
        change(({ surveys }) => ({ surveys: { ...surveys, [message.viewpoint]: dated(message) } }));
      }
    }

    const watchdog = setInterval(() => {
      if (retry) return;
      if (++unanswered > MAX_UNANSWERED_PINGS) reconnect();
      else if (socket.readyState === WebSocket.OPEN) socket.send("ping");
    }, PING_MS);
    connect();
    return () => {
      clearInterval(watchdog);
      clearTimeout(retry);
      clearTimeout(alertsDue);
      hangUp();
    };
  }, [slug]);
  return live;
}

type MemberMessage =
  | { type: "frame"; viewpoint: number }
  | { type: "alert" }
  | { type: "calibration" }
  | ({ type: "vehicles" } & Survey);
