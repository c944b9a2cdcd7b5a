import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { duration, percent } from "../format";
import { type Loaded, useNow, useTitle } from "../hooks";

export type Tone = "good" | "warn" | "bad" | "plain";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Problem({ message, retry }: { message?: string; retry?: () => void }) {
  return message ? (
    <p class="notice bad row" role="alert">
      <span class="grow">{message}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </p>
  ) : null;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** A whole page that has nothing to show. */
export function DeadEnd({ title, children }: { title: string; children?: ComponentChildren }) {
  useTitle(title);
  return (
    <div class="card empty">
      <h1>{title}</h1>
      {children}
      <a href="/">See your lots</a>
    </div>
  );
}

/** It appears after a moment, so that a quick answer does not flicker. */
export function Loading({ children = "Loading…" }: { children?: ComponentChildren }) {
  return (
    <p class="loading" role="status">
      {children}
    </p>
  );
}

/** A bar for longer work. With no `share`, it only shows that the work goes on. */
export function Progress({ share, children }: { share?: number; children: ComponentChildren }) {
  return (
    <label class="field">
      <span class="row">
        <span class="grow">{children}…</span>
        {share !== undefined && percent(share, 0)}
      </span>
      <progress key={share === undefined} {...(share !== undefined && { value: share })} />
    </label>
  );
}

/** Shows data once it has loaded, and any error in loading it. */
export function When<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (data: T) => ComponentChildren;
}) {
  return (
    <>
      <Problem message={loaded.error?.message} retry={loaded.reload} />
      {loaded.data !== undefined ? children(loaded.data) : !loaded.error && <Loading />}
    </>
  );
}

export function Age({ since, suffix = " ago" }: { since: string | number; suffix?: string }) {
  const then = new Date(since);
  return (
    <time dateTime={then.toISOString()} title={then.toLocaleString()}>
      {duration(useNow() - then.getTime())}
      {suffix}
    </time>
  );
}

export function Secret({ value, children }: { value: string; children: ComponentChildren }) {
  const [copied, setCopied] = useState("");
  return (
    <div class="notice stack" role="status">
      <span>{children}</span>
      <div class="row">
        <code class="secret grow">{value}</code>
        {isSecureContext && (
          <button
            type="button"
            onClick={() => navigator.clipboard.writeText(value).then(() => setCopied(value))}
          >
            {copied === value ? "Copied" : "Copy"}
          </button>
        )}
      </div>
    </div>
  );
}
