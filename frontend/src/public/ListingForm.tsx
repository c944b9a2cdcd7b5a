import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Field, Form } from "../components/Form";
import { Secret, When } from "../components/feedback";
import { WeeklySchedule } from "../components/WeeklySchedule";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { Lot } from "../types";
import type { Listing } from "./types";

const NUMBERS = [
  { name: "latitude", label: "Latitude", min: -90, max: 90, step: "any" },
  { name: "longitude", label: "Longitude", min: -180, max: 180, step: "any" },
  { name: "capacity", label: "Spaces in all", min: 1, max: 1_000_000, step: 1 },
  { name: "height_limit_m", label: "Height limit (m)", min: 0.5, max: 20, step: "any" },
] as const;

export function ListingForm({ lot, api, reloadLot }: TabProps) {
  const url = `${api}/listing/`;
  const loaded = useLoaded(url, get<Listing>);
  const [saved, setSaved] = useState(false);
  async function save(listing: object, time_zone?: string) {
    setSaved(false);
    if (time_zone !== lot.time_zone) await call("PATCH", `${api}/`, { time_zone }).then(reloadLot);
    await call("PATCH", url, listing);
    setSaved(true);
  }
  const page = `${location.origin}/p/${lot.slug}/`;
  return (
    <section class="card stack">
      <h2>For drivers</h2>
      <When loaded={loaded}>{(listing) => <Fields {...{ lot, listing, save }} />}</When>
      <p class="muted" role="status">
        {saved && <b>Listing saved. </b>}
        Cameras count {lot.availability.total} of the spaces. Outside its opening hours, drivers see
        the lot as closed. Without a position, no search by place finds it.
      </p>
      {lot.is_public && (
        <Secret
          value={`<iframe src="${page}sign/" title="Free spaces" width="240" height="160"></iframe>`}
        >
          Drivers can open <a href={page}>its public page</a>. To show its sign on another site:
        </Secret>
      )}
    </section>
  );
}

interface FieldsProps {
  lot: Lot;
  listing: Listing;
  save: (listing: object, timeZone?: string) => Promise<void>;
}

function Fields({ lot, listing, save }: FieldsProps) {
  const [hours, setHours] = useState(listing.opening_hours);
  function submit({ address, price, time_zone, ...typed }: Record<string, string>) {
    const numbers = Object.fromEntries(NUMBERS.map(({ name }) => [name, typed[name] || null]));
    return save({ address, price, ...numbers, opening_hours: hours }, time_zone);
  }
  return (
    <Form submit="Update listing" onSubmit={submit} keepValues>
      <Field label="Street address">
        <input name="address" maxLength={300} defaultValue={listing.address} />
      </Field>
      {NUMBERS.map(({ label, ...input }) => (
        <Field key={input.name} label={label}>
          <input type="number" {...input} defaultValue={listing[input.name] ?? ""} />
        </Field>
      ))}
      <Field label="Price">
        <input name="price" maxLength={300} defaultValue={listing.price} />
      </Field>
      <Field label="Time zone">
        <input name="time_zone" list="time-zones" required defaultValue={lot.time_zone} />
      </Field>
      <datalist id="time-zones">
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      <WeeklySchedule label="Opening hours" value={hours} onChange={setHours} />
    </Form>
  );
}
