import { Loading } from "../components/feedback";
import { duration } from "../format";
import { useLot, type Watched } from "./polling";

export function Sign({ slug, name }: { slug: string; name: string }) {
  const { watched, problem } = useLot(slug);
  return (
    <main>
      <a class="sign" href={`/p/${slug}/`} target="_blank" rel="noopener">
        <h1>{watched?.lot.name ?? name}</h1>
        {watched ? <Count {...watched} /> : <NoCount problem={problem} />}
      </a>
    </main>
  );
}

export function NoCount({ problem }: { problem?: string }) {
  if (!problem) return <Loading />;
  return (
    <Count verdict={{ state: "unknown", headline: "No data", caption: problem }} ageMs={null} />
  );
}

export function Count({ verdict, ageMs }: Pick<Watched, "verdict" | "ageMs">) {
  return (
    <div class="count">
      <p class={`verdict ${verdict.state}`} role="status">
        <strong>{verdict.headline}</strong> <span>{verdict.caption}</span>
      </p>
      {ageMs !== null && <p class="age muted">Updated {duration(ageMs)} ago</p>}
    </div>
  );
}
