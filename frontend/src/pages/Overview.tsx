import { useLocation } from "preact-iso";
import { call, getAll, MANAGE } from "../api";
import { Counts } from "../components/Counts";
import { Field, Form, TimeZoneField } from "../components/Form";
import { Age, Badge, Empty, When } from "../components/feedback";
import { count } from "../format";
import { useLoaded, useTitle } from "../hooks";
import { session } from "../session";
import type { Lot } from "../types";
import { slugFor } from "./slugs";

export function Overview() {
  useTitle("Lots");
  const lots = useLoaded(`${MANAGE}/lots/`, getAll<Lot>, { everyMs: 2000 });
  return (
    <>
      <h1>Lots</h1>
      <When loaded={lots}>
        {(all) =>
          all.length ? (
            <div class={`tiles ${lots.error ? "stale" : ""}`}>
              {all.map((lot) => (
                <LotTile key={lot.slug} lot={lot} />
              ))}
            </div>
          ) : (
            <Empty title="No lots yet">
              {session.isSiteAdmin
                ? "Add your first lot below, then give it a camera and draw its slots."
                : "Ask a lot's admin to add you as a member."}
            </Empty>
          )
        }
      </When>
      {session.isSiteAdmin && lots.data && <NewLot taken={lots.data.map(({ slug }) => slug)} />}
    </>
  );
}

function LotTile({ lot }: { lot: Lot }) {
  const { updated_at, total } = lot.availability;
  return (
    <a class="card stack" href={`/lots/${lot.slug}/`}>
      <div class="row">
        <h2 class="grow">{lot.name}</h2>
        {lot.open_alerts > 0 && <Badge tone="bad">{count(lot.open_alerts, "open alert")}</Badge>}
        <Badge>{lot.is_public ? "Public" : "Private"}</Badge>
      </div>
      <Counts tally={lot.availability} />
      <p class="muted">
        {updated_at ? (
          <>
            Last frame <Age since={updated_at} />
          </>
        ) : (
          <Badge tone="warn">{total ? "No recent frames" : "Not set up"}</Badge>
        )}
      </p>
    </a>
  );
}

function NewLot({ taken }: { taken: string[] }) {
  const { route } = useLocation();
  async function create({ name = "", slug, time_zone }: Record<string, string>) {
    const fields = { name, slug: slug || slugFor(name, taken), time_zone };
    const lot = await call<Lot>("POST", `${MANAGE}/lots/`, fields);
    route(`/lots/${lot.slug}/setup/`);
  }
  return (
    <section class="card stack">
      <h2>Add a lot</h2>
      <Form submit="Add lot" onSubmit={create}>
        <Field label="Name">
          <input name="name" required maxLength={120} />
        </Field>
        <Field label="Slug, for links">
          <input name="slug" placeholder="Optional" maxLength={50} />
        </Field>
        <TimeZoneField />
      </Form>
    </section>
  );
}
