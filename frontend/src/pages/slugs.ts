const LONGEST = 44;

/** A lot's name as a part of addresses, unlike those that are `taken`. */
export function slugFor(name: string, taken: string[]): string {
  const words = name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/\w+/g);
  const stem = words?.join("-").slice(0, LONGEST) ?? "lot";
  let slug = stem;
  for (let number = 2; taken.includes(slug); number++) slug = `${stem}-${number}`;
  return slug;
}
