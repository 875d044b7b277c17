import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../../components/icon.tsx";
import { changeQuery } from "../../routing/route.ts";

const TYPING_PAUSE_MS = 80;

/** The `/` key leads here. */
export function SearchBox({ text }: { text: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const pending = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);

  // The address follows the typing, so it must not overwrite letters that it has yet to hear of.
  useLayoutEffect(() => {
    if (input.current && pending.current === undefined && input.current.value !== text) input.current.value = text;
  }, [text]);

  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === input.current) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);

  useLayoutEffect(() => () => clearTimeout(pending.current), []);

  const search = (words: string): void => {
    clearTimeout(pending.current);
    pending.current = setTimeout(() => {
      pending.current = undefined;
      changeQuery({ q: words || null }, "replaceState");
    }, TYPING_PAUSE_MS);
  };
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Search by name, namespace or team"
        maxlength={512}
        spellcheck={false}
        onInput={({ currentTarget }) => search(currentTarget.value)}
      />
      <kbd class="roomy-only">/</kbd>
    </label>
  );
}
