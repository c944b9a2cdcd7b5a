import { useLayoutEffect, useState } from "preact/hooks";
import { call, get } from "../api";
import { Problem, When } from "../components/feedback";
import { useAction, useLoaded } from "../hooks";
import type { Answer, Sample } from "./audits";

const ANSWERS: [Answer, string, string][] = [
  ["free", "Free", "F"],
  ["occupied", "Occupied", "O"],
  ["cannot_tell", "Cannot tell", "X"],
];

interface Props {
  url: string;
  leave: () => void;
}

export function Review(props: Props) {
  const loaded = useLoaded(`${props.url}samples/`, get<Sample[]>);
  return (
    <>
      <When loaded={loaded}>
        {(samples) => <Questions {...props} samples={samples.filter(({ answer }) => !answer)} />}
      </When>
      {loaded.error && (
        <p>
          <button type="button" onClick={props.leave}>
            Back to the audits
          </button>
        </p>
      )}
    </>
  );
}

function Questions({ url, leave, samples }: Props & { samples: Sample[] }) {
  const [done, setDone] = useState(0);
  const [loadedKey, setLoadedKey] = useState<number>();
  const [failedKey, setFailedKey] = useState<number>();
  const action = useAction();
  const [previous, current] = [samples[done - 1], samples[done]];
  const mayAnswer = !!current && loadedKey === current.key && !action.busy;

  const put = ({ key }: Sample, answer: Answer | null) =>
    action.run(() =>
      call("PUT", `${url}samples/${key}/answer/`, { answer }).then(() =>
        setDone(done + (answer ? 1 : -1)),
      ),
    );
  const give = (answer: Answer) => mayAnswer && put(current, answer);
  const undo = () => previous && !action.busy && put(previous, null);

  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      // A held key must not answer for pictures that nobody has looked at.
      if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
      const key = event.key.toUpperCase();
      const answer = ANSWERS.find((each) => each[2] === key)?.[0];
      if (answer) give(answer);
      else if (key === "Z") undo();
      else if (key === "ESCAPE") leave();
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  });

  return (
    <section class="card stack review" aria-label="Review">
      <header class="row">
        <h2 class="grow" aria-live="polite">
          {current ? `Picture ${done + 1} of ${samples.length}` : "All reviewed"}
        </h2>
        <button type="button" disabled={!previous} onClick={undo}>
          Undo <kbd class="wide-only">Z</kbd>
        </button>
        <button type="button" class={current ? "" : "primary"} onClick={leave}>
          See results <kbd class="wide-only">Esc</kbd>
        </button>
      </header>
      <progress value={done} max={samples.length} aria-label="Progress" />
      {current && (
        <>
          {failedKey === current.key ? (
            <Problem message="This picture cannot be loaded, and may have been erased. Go to the results and review again." />
          ) : (
            <img
              key={current.key}
              class="crop"
              src={`${url}samples/${current.key}/picture/`}
              alt={`Slot ${current.slot}`}
              onLoad={() => setLoadedKey(current.key)}
              onError={() => setFailedKey(current.key)}
            />
          )}
          <p class="muted">
            Is the outlined slot free? It is occupied if a vehicle keeps a car from parking there.
          </p>
          <div class="answers">
            {ANSWERS.map(([answer, text, key]) => (
              <button
                key={answer}
                type="button"
                aria-disabled={!mayAnswer}
                aria-keyshortcuts={key}
                onClick={() => give(answer)}
              >
                {text} <kbd class="wide-only">{key}</kbd>
              </button>
            ))}
          </div>
        </>
      )}
      <Problem message={action.error} />
    </section>
  );
}
