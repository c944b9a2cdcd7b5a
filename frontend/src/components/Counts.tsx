import { STATES, type Tally } from "../types";

export function Counts({ tally }: { tally: Tally }) {
  return (
    <div class="counts">
      <p class="headline">
        <strong data-count="free">{tally.free}</strong> free of {tally.total}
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
