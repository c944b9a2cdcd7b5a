import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, getAll } from "../api";
import { Choice } from "../components/Form";
import { When } from "../components/feedback";
import { Pager, usePaged } from "../components/Pager";
import { percent } from "../format";
import { useLoaded } from "../hooks";
import type { Version } from "./types";

interface Look {
  name: string;
  p_occupied: number;
  channels: number;
  telling_channel: number;
  crop: string;
  heat_map: string;
  telling_map: string;
  feature_maps: string;
}

interface Explanation {
  p_occupied: number;
  networks: Look[];
  no_maps: string | null;
}

interface Props {
  api: string;
  /** Left out, the lot's crops are offered to choose from. */
  crop?: number;
  /** Null is the shipped model; left out, the one in use. */
  version?: number | null;
  close: () => void;
}

const reading = (p: number) =>
  `${p >= 0.5 ? "occupied" : "free"}, ${percent(Math.max(p, 1 - p), 0)} sure`;

export function Why({ api, crop, version, close }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const versions = useLoaded(`${api}/models/`, getAll<Version>);
  const [chosenCrop, chooseCrop] = useState(crop);
  const [chosen, choose] = useState(version === null ? 0 : version);
  const number = chosen ?? versions.data?.find(({ is_active }) => is_active)?.number ?? 0;
  return (
    <dialog ref={dialog} class="card why" aria-label="Why this reading" onClose={close}>
      <div class="stack">
        <header class="row">
          <h2 class="grow">Why?</h2>
          <Choice
            aria-label="Model"
            value={number}
            onInput={({ currentTarget }) => choose(Number(currentTarget.value))}
            options={[
              ...(versions.data ?? []).map(
                (each) => [each.number, `Version ${each.number}`] as const,
              ),
              [0, "Shipped model"],
            ]}
          />
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </header>
        {!crop && <Crops api={api} chosen={chosenCrop} choose={chooseCrop} />}
        <When loaded={versions}>
          {() =>
            chosenCrop && (
              <Answer
                url={`${api}/models/why/?label=${chosenCrop}${number ? `&version=${number}` : ""}`}
              />
            )
          }
        </When>
      </div>
    </dialog>
  );
}

function Crops({
  api,
  chosen,
  choose,
}: {
  api: string;
  chosen?: number;
  choose: (key: number) => void;
}) {
  const paged = usePaged<{ key: number; slot: string | null }>(`${api}/labels/`, 12);
  return (
    <When loaded={paged}>
      {({ results }) =>
        results.length ? (
          <>
            <div class="strip">
              {results.map(({ key, slot }) => (
                <button
                  type="button"
                  key={key}
                  aria-pressed={key === chosen}
                  onClick={() => choose(key)}
                >
                  <img src={`${api}/labels/${key}/crop/`} alt={`Slot ${slot ?? ""}`} />
                </button>
              ))}
            </div>
            <Pager paged={paged} words={["Previous", "Next"]} />
            {!chosen && <p class="muted">Choose a crop.</p>}
          </>
        ) : (
          <p class="muted">There are no crops yet. Upload labels, or let a camera run.</p>
        )
      }
    </When>
  );
}

function Answer({ url }: { url: string }) {
  return (
    <When loaded={useLoaded(url, get<Explanation>)}>
      {({ p_occupied, networks, no_maps }) => (
        <>
          <p role="status">
            <b>It reads {reading(p_occupied)}.</b> {no_maps}
          </p>
          {networks.map((look) => (
            <section key={look.name} class="stack">
              {networks.length > 1 && (
                <h3>
                  The {look.name} network alone: {reading(look.p_occupied)}
                </h3>
              )}
              <div class="looks">
                <Picture src={look.crop} name="The crop">
                  as the network gets it.
                </Picture>
                <Picture src={look.heat_map} name="Heat map">
                  brightest where the reading comes from.
                </Picture>
                <Picture src={look.telling_map} name="Most telling channel">
                  {`number ${look.telling_channel + 1} of ${look.channels}. Without it, the reading weakens most.`}
                </Picture>
                <Picture src={look.feature_maps} name="Feature maps">
                  the most telling first, each from black to white.
                </Picture>
              </div>
            </section>
          ))}
        </>
      )}
    </When>
  );
}

function Picture({ src, name, children }: { src: string; name: string; children: string }) {
  return (
    <figure>
      <img src={src} alt={name} />
      <figcaption class="muted">
        <b>{name}:</b> {children}
      </figcaption>
    </figure>
  );
}
