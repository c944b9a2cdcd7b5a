import { STATES, type Tally } from "../types";

export function Counts({ tally }: { tally: Tally }) {
  // "0 free" would read as full.
  const isUnseen = tally.unknown > 0 && tally.free + tally.occupied === 0;
  return (
    <div class="counts">
      <p class="headline">
        <strong data-count="free">{isUnseen ? "?" : tally.free}</strong> free of {tally.total}
      </p>
      <div class="share" aria-hidden="true">
        {STATES.map(
          (state) =>
            tally[state] > 0 && (
              <span key={state} class={`swatch ${state}`} style={{ flexGrow: tally[state] }} />
            ),
        )}
      </div>
      <ul class="legend">
        {STATES.map((state) => (
          <li key={state}>
            <span class={`swatch ${state}`} /> <b>{tally[state]}</b> {state}
          </li>
        ))}
      </ul>
    </div>
  );
}
