// Figures as people read them: a unit and three significant digits, as in `ranktap report`.

function scaled(value: number, units: string[]): string {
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

export const bytes = (value: bigint): string =>
  value === 0n ? "–" : scaled(Number(value), ["B", "kB", "MB", "GB", "TB", "PB"]);

export const count = (value: number | bigint): string => value.toLocaleString("en-US");

export const number = (value: number): string =>
  value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function share(fraction: number): string {
  const percent = 100 * fraction;
  return `${percent.toFixed(percent >= 0.05 && percent < 0.95 ? 1 : 0)}%`;
}
