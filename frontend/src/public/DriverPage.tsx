import { label } from "../format";
import { DriverMap } from "./DriverMap";
import { ask, useLot, usePolled } from "./polling";
import { Count, NoCount } from "./Sign";
import type { Forecast, PublicLot } from "./types";
import { clock, hoursLines } from "./verdict";

const FORECAST_MS = 60_000;

export function DriverPage({ slug, name }: { slug: string; name: string }) {
  const { watched, problem } = useLot(slug);
  if (!watched) {
    return (
      <main class="driver stack">
        <h1>{name}</h1>
        <section class="card">
          <NoCount problem={problem} />
        </section>
      </main>
    );
  }
  const { lot, isCurrent } = watched;
  const api = `/api/v1/lots/${slug}`;
  return (
    <main class="driver stack">
      <header>
        <h1>{lot.name}</h1>
        {lot.address && <p class="muted">{lot.address}</p>}
      </header>
      <section class="card stack">
        <Count {...watched} />
        {isCurrent && lot.availability.is_open && <Kinds lot={lot} />}
        <Directions lot={lot} />
      </section>
      <DriverMap api={api} isCurrent={isCurrent} />
      <Expected api={api} timeZone={lot.time_zone} />
      <Facts lot={lot} />
    </main>
  );
}

function Kinds({ lot }: { lot: PublicLot }) {
  const kinds = Object.entries(lot.availability.by_kind);
  if (kinds.every(([kind]) => kind === "standard")) return null;
  return (
    <dl class="breakdown">
      {kinds.flatMap(([kind, { free, unknown, total }]) => [
        <dt key={kind}>{label(kind)}</dt>,
        <dd key={`${kind} count`}>
          {unknown === total ? (
            "No data"
          ) : (
            <>
              <b>{free}</b> free of {total}
            </>
          )}
        </dd>,
      ])}
    </dl>
  );
}

function Directions({ lot }: { lot: PublicLot }) {
  const place = lot.latitude === null ? lot.address : `${lot.latitude},${lot.longitude}`;
  if (!place) return null;
  const href = `https://www.google.com/maps/dir/?api=1&destination=${encodeURIComponent(place)}`;
  return (
    <a class="button primary directions" href={href} rel="noreferrer">
      Directions
    </a>
  );
}

function Expected({ api, timeZone }: { api: string; timeZone: string }) {
  const hours = usePolled(`${api}/forecast/`, ask<Forecast>, FORECAST_MS).heard?.data.hours;
  if (!hours?.length) return null;
  return (
    <section class="card stack">
      <h2>Expected free spaces</h2>
      <ol class="expected">
        {hours.map(({ at, is_open, free, low, high }) => (
          <li key={at}>
            <time dateTime={at} class="muted">
              {clock(at, timeZone)}
            </time>
            <b>{is_open ? free : "–"}</b>
            <span class="muted">{is_open ? `${low}–${high}` : "Closed"}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Facts({ lot }: { lot: PublicLot }) {
  const { total } = lot.availability;
  const facts = {
    Hours: hoursLines(lot.opening_hours).join("\n"),
    Closes: lot.closes_at && clock(lot.closes_at, lot.time_zone, true),
    Price: lot.price,
    "Height limit": lot.height_limit_m && `${lot.height_limit_m} m`,
    Spaces: (lot.capacity ?? 0) > total ? `${lot.capacity}, of which ${total} are counted` : total,
  };
  return (
    <dl class="card facts">
      {Object.entries(facts).flatMap(([name, text]) =>
        text ? [<dt key={name}>{name}</dt>, <dd key={`${name} text`}>{text}</dd>] : [],
      )}
    </dl>
  );
}
