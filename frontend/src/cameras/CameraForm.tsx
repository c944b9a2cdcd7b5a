import { useState } from "preact/hooks";
import { call } from "../api";
import { Choice, Field } from "../components/Form";
import { Loading, Problem, Progress } from "../components/feedback";
import { useAction } from "../hooks";
import { session } from "../session";
import { completed, hasAddress, MAKERS, repointed, SOURCES, withoutCredentials } from "./addresses";
import { TestOutcome } from "./TestOutcome";
import type { CameraDetails, TestResult } from "./types";

const draftOf = (camera?: CameraDetails) => ({
  name: camera?.name ?? "",
  source: camera?.source ?? "push",
  interval_s: `${camera?.interval_s ?? 30}`,
  tour_s: `${camera?.tour_s ?? 0}`,
  maker: "",
  address: camera?.config.url ?? "",
  username: "",
  password: "",
  verify_tls: `${camera?.config.verify_tls ?? true}`,
  path: camera?.config.path ?? "",
  speed: `${camera?.config.speed ?? 1}`,
});
type Draft = ReturnType<typeof draftOf>;

/** Empty credentials are left out, which keeps the stored ones. */
function sourceOf(draft: Draft, camera?: CameraDetails) {
  const { source, maker, verify_tls, path, speed } = draft;
  const { address, username, password } = { ...draft, ...withoutCredentials(draft.address) };
  const url = completed(address, source, maker);
  return {
    source,
    config: { ...camera?.config, url, verify_tls, path, speed },
    ...(hasAddress(source) && { username: username || undefined, password: password || undefined }),
  };
}

interface Props {
  api: string;
  /** The one to edit. */
  camera?: CameraDetails;
  onSaved: () => Promise<void>;
}

export function CameraForm({ api, camera, onSaved }: Props) {
  const [draft, setDraft] = useState(() => draftOf(camera));
  const [video, setVideo] = useState<File>();
  const [sent, setSent] = useState(0);
  const [result, setResult] = useState<TestResult>();
  const [saving, testing] = [useAction(), useAction()];
  const { source, maker } = draft;

  const change = (changes: (old: Draft) => Partial<Draft>) =>
    setDraft((old) => ({ ...old, ...changes(old) }));
  const bound = (name: keyof Draft) => ({
    value: draft[name],
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      change(() => ({ [name]: value })),
  });
  function repoint(source: string, maker: string) {
    change(({ address }) => ({ source, maker, address: repointed(address, source, maker) }));
    setResult(undefined);
  }
  const tidyAddress = () =>
    change((old) => {
      const split = withoutCredentials(old.address);
      return { ...split, address: maker ? completed(split.address, source, maker) : split.address };
    });

  async function save() {
    const { name, interval_s, tour_s } = draft;
    const body = { name, interval_s, tour_s, ...(session.isSiteAdmin && sourceOf(draft, camera)) };
    const { key } = await (camera
      ? call<CameraDetails>("PATCH", `${api}/cameras/${camera.key}/`, body)
      : call<CameraDetails>("POST", `${api}/cameras/`, body));
    if (source === "video" && video) {
      const form = new FormData();
      setSent(0);
      form.set("file", video);
      await call("POST", `${api}/cameras/${key}/video/`, form, setSent).catch(async (error) => {
        // Or trying again would add the camera twice.
        if (!camera) await call("DELETE", `${api}/cameras/${key}/`);
        throw error;
      });
    }
    await onSaved();
  }

  async function test() {
    setResult(undefined);
    const body = { camera: camera?.key, ...sourceOf(draft, camera) };
    setResult(await call<TestResult>("POST", `${api}/cameras/test/`, body));
  }

  const kept = camera?.has_credentials ? "Unchanged" : "";
  const isFolder = source === "folder" || source === "replay";
  const makers = Object.keys(MAKERS).filter((name) => MAKERS[name]?.[source]);
  const seconds = { type: "number", max: 3600, step: "any", required: true } as const;
  return (
    <form
      class="stack camera-form"
      aria-label={camera ? `Settings of ${camera.name}` : "New camera"}
      onSubmit={(event) => {
        event.preventDefault();
        saving.run(save);
      }}
    >
      <div class="row fields">
        <Field label="Camera name">
          <input required maxLength={120} {...bound("name")} />
        </Field>
        {session.isSiteAdmin && (
          <Field label="Source">
            <Choice
              options={Object.entries({ ...SOURCES, [source]: SOURCES[source] ?? source })}
              value={source}
              onInput={({ currentTarget }) => repoint(currentTarget.value, maker)}
            />
          </Field>
        )}
        <Field label="Seconds between frames">
          <input min={0.2} {...seconds} {...bound("interval_s")} />
        </Field>
        {camera && (camera.viewpoints.length > 1 || camera.tour_s > 0) && (
          <Field label="Seconds for a round of its presets">
            <input min={0} {...seconds} {...bound("tour_s")} />
          </Field>
        )}
      </div>
      {source === "push" && !camera && (
        <p class="muted">
          The camera, or <code>parkweb relay</code> beside it, sends frames to this server.{" "}
          {session.isSiteAdmin
            ? "If the server can reach the camera, choose RTSP or HTTP snapshot instead."
            : "A site administrator can add other sources."}
        </p>
      )}
      {session.isSiteAdmin && hasAddress(source) && (
        <div class="row fields">
          <Field label="Maker">
            <Choice
              options={[["", "Other"], ...makers.map((name) => [name, name] as const)]}
              value={makers.includes(maker) ? maker : ""}
              onInput={({ currentTarget }) => repoint(source, currentTarget.value)}
            />
          </Field>
          <Field label="Address">
            <input
              class="address"
              required
              inputMode="url"
              autoCapitalize="off"
              spellcheck={false}
              placeholder={maker ? "192.168.1.64" : completed("192.168.1.64/path", source, "")}
              onBlur={tidyAddress}
              {...bound("address")}
            />
          </Field>
          <Field label="Camera's user name">
            <input
              autoComplete="off"
              autoCapitalize="off"
              placeholder={kept}
              {...bound("username")}
            />
          </Field>
          <Field label="Camera's password">
            <input
              type="password"
              autoComplete="new-password"
              placeholder={kept}
              {...bound("password")}
            />
          </Field>
          {/^(https|rtsps):/i.test(draft.address) && (
            <Field label="Certificate">
              <Choice
                options={[
                  ["true", "Check it"],
                  ["false", "Accept any"],
                ]}
                {...bound("verify_tls")}
              />
            </Field>
          )}
        </div>
      )}
      {session.isSiteAdmin && isFolder && (
        <div class="row fields">
          <Field label="Folder on the server">
            <input class="address" required placeholder="/srv/frames/gate" {...bound("path")} />
          </Field>
        </div>
      )}
      {session.isSiteAdmin && source === "video" && (
        <div class="row fields">
          <Field label={camera?.has_video ? "Another video" : "Video, up to 2 GB"}>
            <input
              type="file"
              accept="video/*,.mkv,.ts"
              required={!camera?.has_video}
              onChange={({ currentTarget }) => setVideo(currentTarget.files?.[0])}
            />
          </Field>
          <Field label="Playing speed">
            <input type="number" min={0.01} max={10000} step="any" required {...bound("speed")} />
          </Field>
        </div>
      )}
      <div class="row">
        <button type="submit" class="primary" disabled={saving.busy}>
          {camera ? "Save camera" : "Add camera"}
        </button>
        {session.isSiteAdmin && (hasAddress(source) || isFolder) && (
          <button type="button" disabled={testing.busy} onClick={() => testing.run(test)}>
            Test camera
          </button>
        )}
      </div>
      {saving.busy && source === "video" && video && (
        <Progress share={sent}>Uploading {video.name}</Progress>
      )}
      {testing.busy && <Loading>Asking for a frame, for up to 15 seconds…</Loading>}
      <Problem message={saving.error || testing.error} />
      {result && <TestOutcome result={result} hasSteps={hasAddress(source)} />}
    </form>
  );
}
