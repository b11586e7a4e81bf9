// Colours for canvases, which cannot use the style sheet's variables themselves.

import { signal } from "@preact/signals";

const scheme = matchMedia("(prefers-color-scheme: dark)");

export const isDark = signal(scheme.matches);
scheme.addEventListener("change", () => {
  isDark.value = scheme.matches;
});

export const colour = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** From all compute, through a neutral half, to all MPI, as the legend's gradient runs. */
export function ramp(): (mpiShare: number) => string {
  const channels = (name: string) =>
    [1, 3, 5].map((at) => Number.parseInt(colour(name).slice(at, at + 2), 16));
  const [compute, neutral, mpi] = [channels("compute"), channels("neutral"), channels("mpi")];
  return (mpiShare) => {
    const end = mpiShare < 0.5 ? compute : mpi;
    const weight = Math.abs(2 * mpiShare - 1);
    return `rgb(${neutral.map((from, i) => from + weight * ((end[i] ?? from) - from)).join(" ")})`;
  };
}
