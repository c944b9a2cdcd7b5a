import { duration } from "../format";
import { useLot, type Watched } from "./polling";

export function Sign({ slug }: { slug: string }) {
  const { watched, problem } = useLot(slug);
  if (!watched) return <p class="sign muted">{problem}</p>;
  return (
    <a class="sign" href={`/p/${slug}/`} target="_blank" rel="noopener">
      <h1>{watched.lot.name}</h1>
      <Count {...watched} />
    </a>
  );
}

export function Count({ verdict, ageMs }: Watched) {
  return (
    <div class="count">
      <p class={`verdict ${verdict.state}`} role="status">
        <strong>{verdict.headline}</strong> <span>{verdict.caption}</span>
      </p>
      {ageMs !== null && <p class="age muted">Updated {duration(ageMs)} ago</p>}
    </div>
  );
}
