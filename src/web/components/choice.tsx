import type { VNode } from "preact";
import { useId } from "preact/hooks";

interface ChoiceProps<Value extends string> {
  label: string;
  options: readonly (readonly [value: Value, title: string | VNode])[];
  value: Value | undefined;
  onChange(value: NoInfer<Value>): void;
}

/** Radio buttons underneath, so the arrow keys work. */
export function Choice<Value extends string>({ label, options, value, onChange }: ChoiceProps<Value>): VNode {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map(([option, title]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {title}
        </label>
      ))}
    </div>
  );
}
