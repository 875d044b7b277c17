import type { VNode } from "preact";

const CIRCLE = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";

const PATHS = {
  critical: `${CIRCLE}M8 4.75v3.75M8 11v.1`,
  warning: "M8 2.25 1.75 13.25h12.5zM8 6.5v3M8 11.4v.1",
  info: `${CIRCLE}M8 7.5v3.75M8 5v.1`,
  good: `${CIRCLE}M5.25 8.25l2 2 3.5-4.25`,
  plain: `${CIRCLE}M8 4.75V8l2.25 1.5`,
  copy: "M5.75 5.75h8v8h-8zM10.25 3.5V2.25h-8v8H3.5",
  download: "M8 2.25v8M4.75 7.25 8 10.5l3.25-3.25M2.75 13.5h10.5",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5 4.75 4.75 0 0 0 0-9.5zM10.5 10.5l3.25 3.25",
  moon: "M13.5 9.5A5.9 5.9 0 0 1 6.5 2.5a5.9 5.9 0 1 0 7 7z",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5zM8 1.25v1.25M8 13.5v1.25M1.25 8H2.5M13.5 8h1.25M3.2 3.2l.9.9M11.9 11.9l.9.9M3.2 12.8l.9-.9M11.9 4.1l.9-.9",
  leave: "M6.25 2.75h-3.5v10.5h3.5M10.5 5l3 3-3 3M6.5 8h7",
};

export function Icon({ name }: { name: keyof typeof PATHS }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
