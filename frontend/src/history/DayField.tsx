const FIRST_DAY = "2000-01-01";

interface Props {
  label: string;
  value: string;
  max: string;
  set: (day: string) => void;
}

export function DayField({ label, value, max, set }: Props) {
  return (
    <label class="row day-field">
      <span class="muted">{label}</span>
      <input
        type="date"
        required
        {...{ value, max }}
        min={FIRST_DAY}
        // A day that is half typed is not asked for.
        onChange={({ currentTarget: input }) => input.validity.valid && set(input.value)}
      />
    </label>
  );
}
