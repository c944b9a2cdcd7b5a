import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Problem, When } from "../components/feedback";
import { count, dateTime, percent } from "../format";
import { useAction, useLoaded } from "../hooks";
import type { Audit, Measure, Sample } from "./audits";

const MEASURES: [Measure, string, string][] = [
  ["accuracy", "Accuracy", "readings were right"],
  ["false_free", "False “free”", "taken slots were shown free"],
  ["wrong_when_free", "“Free”, but taken", "slots shown free were taken"],
  ["false_occupied", "False “occupied”", "free slots were shown taken"],
];

interface Props {
  audit: Audit;
  url: string;
  review: () => void;
  /** Given to those who may delete it. */
  onDeleted?: () => Promise<void>;
}

export function AuditCard({ audit, url, review, onDeleted }: Props) {
  const { findings, starts_at, ends_at } = audit;
  const [showsMistakes, setShowsMistakes] = useState(false);
  const action = useAction();
  const mistakes = findings.accuracy.of - findings.accuracy.count;
  const rest: [number, string][] = [
    [findings.accuracy.of, "counted"],
    [findings.to_review, "to review"],
    [findings.awaited, "still to come"],
    [findings.cannot_tell, "too unclear to tell"],
    [findings.no_reading, "unknown or closed at their moment"],
    [findings.erased, "erased before review"],
  ];
  const remove = () =>
    confirm("Delete this audit with its answers?") &&
    action.run(() => call("DELETE", url).then(onDeleted));
  return (
    <section class="card stack" aria-label={`Audit ${audit.key}`}>
      <header class="row">
        <h2 class="grow">
          {dateTime(starts_at)}
          {ends_at !== starts_at && ` to ${dateTime(ends_at)}`}
        </h2>
        {findings.to_review > 0 && (
          <button type="button" class="primary" onClick={review}>
            Review {findings.to_review}
          </button>
        )}
        {mistakes > 0 && (
          <button
            type="button"
            aria-expanded={showsMistakes}
            onClick={() => setShowsMistakes(!showsMistakes)}
          >
            {showsMistakes ? "Hide" : "Show"} {count(mistakes, "mistake")}
          </button>
        )}
        {onDeleted && (
          <button type="button" onClick={remove}>
            Delete
          </button>
        )}
      </header>
      {findings.accuracy.of > 0 && (
        <dl class="measures">
          {MEASURES.map(([name, title, meaning]) => {
            const { share, interval, count: hits, of } = findings[name];
            return (
              <div key={name} data-measure={name}>
                <dt class="muted">{title}</dt>
                <dd>
                  <strong>{percent(share)}</strong>
                  {of > 0 &&
                    `95% interval ${percent(interval[0])} to ${percent(Math.ceil(interval[1] * 1000) / 1000)}`}
                  <span class="muted">
                    {of ? `${hits} of ${of} ${meaning}` : "No such reading was reviewed"}
                  </span>
                </dd>
              </div>
            );
          })}
        </dl>
      )}
      <p class="muted">
        {count(findings.drawn, "reading")} drawn:{" "}
        {rest.flatMap(([number, what]) => (number ? [`${number} ${what}`] : [])).join(", ")}.
        {findings.awaited > 0 &&
          findings.accuracy.of > 0 &&
          " These figures cover only the time so far."}
      </p>
      {showsMistakes && <Mistakes url={url} />}
      <Problem message={action.error} />
    </section>
  );
}

const isMistake = ({ answer, reading }: Sample) =>
  reading && answer !== "cannot_tell" && answer !== reading;

function Mistakes({ url }: { url: string }) {
  return (
    <When loaded={useLoaded(`${url}samples/`, get<Sample[]>)}>
      {(samples) =>
        samples.some(isMistake) ? (
          <div class="mistakes">
            {samples.filter(isMistake).map(({ key, slot, taken_at, reading }) => (
              <figure key={key}>
                <img
                  class="crop"
                  src={`${url}samples/${key}/picture/`}
                  alt={`Slot ${slot}`}
                  loading="lazy"
                />
                <figcaption>
                  <b>{slot}</b> was shown {reading}
                  <br />
                  <span class="muted">{dateTime(taken_at)}</span>
                </figcaption>
              </figure>
            ))}
          </div>
        ) : (
          <p class="muted">Their pictures have been deleted.</p>
        )
      }
    </When>
  );
}
