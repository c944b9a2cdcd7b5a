import { call } from "../api";
import { Problem, When } from "../components/feedback";
import { count } from "../format";
import { useAction, useLoaded } from "../hooks";
import type { Outline, Proposal } from "./types";

const propose = (url: string) => call<Proposal>("POST", url);
const NAMED = 12;

function Picture({ src, slots, caption }: { src: string; slots: Outline[]; caption: string }) {
  return (
    <figure>
      <div class="outlined">
        <img src={src} alt={caption} />
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
          <path d={slots.map(({ polygon }) => `M${polygon.join("L")}Z`).join("")} />
        </svg>
      </div>
      <figcaption class="muted">{caption}</figcaption>
    </figure>
  );
}

function summaryOf({ reference, is_found, before, after }: Proposal): string {
  if (!reference) return "Use this frame if it shows the view. Later frames are matched to it.";
  if (!is_found) {
    return (
      "The old view cannot be found in this frame. Turn the camera back, or use this frame " +
      "and then move the slots in the editor."
    );
  }
  const kept = new Set(after.map(({ id }) => id));
  const gone = before.map(({ id }) => id).filter((id) => !kept.has(id));
  const names = gone.slice(0, NAMED).join(", ") + (gone.length > NAMED ? "…" : "");
  const loss = gone.length ? ` It no longer sees ${count(gone.length, "slot")}: ${names}.` : "";
  return `Check that the outlines lie on their slots. Zones and masks move with them.${loss}`;
}

/** `url` is the viewpoint's address. */
export function Realignment({ url, onDone }: { url: string; onDone: () => void }) {
  const loaded = useLoaded(`${url}realignment/`, propose);
  const action = useAction();
  const accept = ({ token }: Proposal, move_outlines: boolean) =>
    action.run(() =>
      call("POST", `${url}realignment/accept/`, { token, move_outlines }).then(onDone),
    );
  return (
    <section class="stack camera-form" aria-label="Realignment">
      <When loaded={loaded}>
        {(proposal) => (
          <>
            <p>{summaryOf(proposal)}</p>
            <div class="before-and-after">
              {proposal.reference && (
                <Picture
                  src={proposal.reference}
                  slots={proposal.before}
                  caption="Reference frame"
                />
              )}
              <Picture src={proposal.frame} slots={proposal.after} caption="Latest frame" />
            </div>
            <div class="row">
              <button
                type="button"
                class="primary"
                disabled={action.busy}
                onClick={() => accept(proposal, proposal.is_found)}
              >
                {proposal.is_found ? "Accept these outlines" : "Use this frame"}
              </button>
              {proposal.is_found && (
                <button
                  type="button"
                  disabled={action.busy}
                  onClick={() => accept(proposal, false)}
                >
                  Use the frame, leave the outlines
                </button>
              )}
              <button type="button" onClick={loaded.reload}>
                Look again
              </button>
            </div>
          </>
        )}
      </When>
      <Problem message={action.error} />
    </section>
  );
}
