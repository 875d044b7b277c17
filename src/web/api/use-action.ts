import { useState } from "preact/hooks";

export interface Action {
  busy: boolean;
  error: string | undefined;
  /** Does nothing while busy, so that buttons need not be disabled, which would drop the keyboard's focus. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false, error: undefined });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (state.busy) return;
    setState({ busy: true, error: undefined });
    const error = await work().then(
      () => undefined,
      (cause: Error) => cause.message,
    );
    setState({ busy: false, error });
  };
  return { ...state, run };
}
