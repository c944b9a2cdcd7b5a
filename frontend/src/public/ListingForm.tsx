import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Field, Form } from "../components/Form";
import { Secret, When } from "../components/feedback";
import { WeeklySchedule } from "../components/WeeklySchedule";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { Listing } from "./types";

const NUMBERS = [
  { name: "latitude", label: "Latitude", min: -90, max: 90, step: "any" },
  { name: "longitude", label: "Longitude", min: -180, max: 180, step: "any" },
  { name: "capacity", label: "Spaces in all", min: 1, max: 1_000_000, step: 1 },
  { name: "height_limit_m", label: "Height limit (m)", min: 0.5, max: 20, step: "any" },
] as const;

export function ListingForm({ lot, api }: TabProps) {
  const url = `${api}/listing/`;
  const loaded = useLoaded(url, get<Listing>);
  const page = `${location.origin}/p/${lot.slug}/`;
  return (
    <section class="card stack">
      <h2>For drivers</h2>
      <When loaded={loaded}>{(listing) => <Fields {...{ url, listing }} />}</When>
      <p class="muted">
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

function Fields({ url, listing }: { url: string; listing: Listing }) {
  const [hours, setHours] = useState(listing.opening_hours);
  function submit({ address, price, ...typed }: Record<string, string>) {
    const numbers = Object.fromEntries(NUMBERS.map(({ name }) => [name, typed[name] || null]));
    return call("PATCH", url, { address, price, ...numbers, opening_hours: hours });
  }
  return (
    <Form submit="Update listing" done="Listing saved." onSubmit={submit} keepValues>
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
      <WeeklySchedule label="Opening hours" value={hours} onChange={setHours} />
    </Form>
  );
}
