import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: string;
  /** Addresses, each with its text. */
  links: (readonly [string, ComponentChildren])[];
  current?: string;
  class?: string;
}

/** One row of links. Where it does not fit it scrolls, keeping the current one in view. */
export function Tabs({ label, links, current, class: kind = "tabs" }: Props) {
  const nav = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const row = nav.current as HTMLElement;
    const link = row.querySelector<HTMLElement>("[aria-current=page]");
    if (!link) return;
    const observer = new ResizeObserver(() => {
      row.scrollLeft = link.offsetLeft - (row.clientWidth - link.offsetWidth) / 2;
    });
    observer.observe(row);
    return () => observer.disconnect();
  }, [current]);
  return (
    <nav ref={nav} class={`scroller ${kind}`} aria-label={label}>
      {links.map(([href, text]) => (
        <a key={href} href={href} aria-current={href === current && "page"}>
          {text}
        </a>
      ))}
    </nav>
  );
}
