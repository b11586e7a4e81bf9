// Figures as people read them: a unit and three significant digits, as in `ranktap report`.

function scaled(value: number, units: string[]): string {
  if (value < 0) return `−${scaled(-value, units)}`;
  let unit = 0;
  let rest = value;
  for (; rest >= 999.5 && unit + 1 < units.length; unit++) rest /= 1000;
  const decimals = unit === 0 || rest >= 99.95 ? 0 : rest >= 9.995 ? 1 : 2;
  return `${rest.toFixed(decimals)} ${units[unit]}`;
}

const two = (value: number): string => String(Math.floor(value)).padStart(2, "0");

export function time(nanoseconds: number | bigint): string {
  const seconds = Number(nanoseconds) / 1e9;
  if (seconds === 0) return "0 s";
  if (seconds < 0) return `−${time(-nanoseconds)}`;
  if (seconds < 599.5) return scaled(Number(nanoseconds), ["ns", "µs", "ms", "s"]);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${two(seconds % 60)}s`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)}h ${two((seconds / 60) % 60)}m`;
  return `${Math.floor(seconds / 86400)}d ${two((seconds / 3600) % 24)}h`;
}

/** A moment of the run, as "1:05" or "2:00:30". */
export function clock(seconds: number): string {
  const hundredths = Math.round(seconds * 100) % 100;
  const fraction = hundredths === 0 ? "" : `.${two(hundredths)}`.replace(/0$/, "");
  const whole = Math.floor(Math.round(seconds * 100) / 100);
  const minutes =
    whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${two((whole / 60) % 60)}`;
  return `${minutes}:${two(whole % 60)}${fraction}`;
}

/** A time of day, with its date unless that is today. */
export function moment(milliseconds: number): string {
  const date = new Date(milliseconds);
  const hour = `${two(date.getHours())}:${two(date.getMinutes())}`;
  if (date.toDateString() === new Date().toDateString()) return hour;
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short", year })} ${hour}`;
}

export const bytes = (value: number | bigint): string =>
  scaled(Number(value), ["B", "kB", "MB", "GB", "TB", "PB"]);

const whole = new Intl.NumberFormat("en-US");
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export const count = (value: number | bigint): string => whole.format(value);

export function number(value: number): string {
  const size = Math.abs(value);
  if (size >= 100 && size < 1e9) return count(Math.round(value));
  return size >= 1e9 || (size > 0 && size < 1e-3) ? value.toExponential(2) : rounded.format(value);
}

/** For a style. */
export const percent = (fraction: number): string => `${100 * fraction}%`;

export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function share(fraction: number): string {
  const percent = 100 * fraction;
  return `${percent.toFixed(percent >= 0.05 && percent < 0.95 ? 1 : 0)}%`;
}
