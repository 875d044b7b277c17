import { useLayoutEffect, useState } from "preact/hooks";

/** State that lives outside any component. */
export class SharedValue<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set value(value: Value) {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useShared<Value>(shared: SharedValue<Value>): Value {
  const [, setSeen] = useState(() => shared.value);
  useLayoutEffect(() => {
    const update = (): void => setSeen(() => shared.value);
    update();
    return shared.subscribe(update);
  }, [shared]);
  return shared.value;
}
