import type { State, Tally } from "../types";

export interface StatesMessage {
  type: "snapshot" | "update";
  seq: number;
  slots: { id: string; state: State }[];
}

export interface Stream {
  seq: number;
  states: ReadonlyMap<string, State>;
}

/** The stream after a message, or null when one was missed and only a snapshot can help. */
export function advance(stream: Stream | null, message: StatesMessage): Stream | null {
  const changes = message.slots.map(({ id, state }) => [id, state] as const);
  if (message.type === "snapshot") return { seq: message.seq, states: new Map(changes) };
  if (stream?.seq !== message.seq - 1) return null;
  return { seq: message.seq, states: new Map([...stream.states, ...changes]) };
}

export function tally(states: State[]): Tally {
  const counts = { total: states.length, free: 0, occupied: 0, unknown: 0, closed: 0 };
  for (const state of states) counts[state]++;
  return counts;
}
