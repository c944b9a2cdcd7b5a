import "./WeeklySchedule.css";

export interface Period {
  /** The weekdays that it starts on. Monday is 0. */
  days: number[];
  start: string;
  end: string;
}

/** Null means always, and an empty list never. */
export type Schedule = Period[] | null;

interface Props {
  value: Schedule;
  onChange: (value: Schedule) => void;
  /** What the schedule is of, such as "Open". */
  label?: string;
}

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MAX_PERIODS = 28;
const WORKING_HOURS: Period = { days: [0, 1, 2, 3, 4], start: "08:00", end: "18:00" };

export function WeeklySchedule({ value, onChange, label = "Applies" }: Props) {
  return (
    <fieldset class="schedule">
      <legend>{label}</legend>
      <select
        aria-label={label}
        value={value ? "weekly" : "always"}
        onChange={(event) =>
          onChange(event.currentTarget.value === "always" ? null : [WORKING_HOURS])
        }
      >
        <option value="always">Always</option>
        <option value="weekly">At these times</option>
      </select>
      {value?.map((period, index) => (
        <PeriodRow
          key={index}
          period={period}
          onChange={(changed) => onChange(value.map((old, i) => (i === index ? changed : old)))}
          onRemove={() => onChange(value.filter((_, i) => i !== index))}
        />
      ))}
      {value?.length === 0 && <span class="muted">With no times, that is never.</span>}
      {value && value.length < MAX_PERIODS && (
        <button type="button" onClick={() => onChange([...value, WORKING_HOURS])}>
          Add times
        </button>
      )}
    </fieldset>
  );
}

interface RowProps {
  period: Period;
  onChange: (period: Period) => void;
  onRemove: () => void;
}

function PeriodRow({ period, onChange, onRemove }: RowProps) {
  function toggle(day: number) {
    const others = period.days.filter((other) => other !== day);
    const days = period.days.includes(day) ? others : [...others, day].sort();
    if (days.length) onChange({ ...period, days });
  }
  const clock = (edge: "start" | "end", name: string) => (
    <input
      type="time"
      required
      aria-label={name}
      value={period[edge]}
      onInput={(event) => onChange({ ...period, [edge]: event.currentTarget.value })}
    />
  );
  return (
    <div class="row">
      <span class="days">
        {DAYS.map((name, day) => (
          <button
            key={name}
            type="button"
            aria-pressed={period.days.includes(day)}
            onClick={() => toggle(day)}
          >
            {name}
          </button>
        ))}
      </span>
      <span class="row">
        {clock("start", "From")} to {clock("end", "Until")}
        {period.end && period.end <= period.start && <span class="muted">next day</span>}
      </span>
      <button type="button" onClick={onRemove}>
        Remove
      </button>
    </div>
  );
}
