// Colours for canvases, which cannot use the style sheet's variables themselves.

import { signal } from "@preact/signals";

const scheme = matchMedia("(prefers-color-scheme: dark)");

export const isDark = signal(scheme.matches);
scheme.addEventListener("change", () => {
  isDark.value = scheme.matches;
});

export const colour = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The colours of each ramp, from 0 to 1, as the style sheet's `.ramp` has them. */
const RAMPS = {
  balance: ["compute", "neutral", "mpi"],
  amount: ["amount-0", "amount-1", "amount-2", "amount-3"],
};
export type Ramp = keyof typeof RAMPS;

/** One pixel for each cell, which the browser stretches. A negative level stays transparent. */
export function paint(
  canvas: HTMLCanvasElement,
  [width, height]: [number, number],
  ramp: Ramp,
  levelAt: (x: number, y: number) => number,
) {
  const stops = RAMPS[ramp].map((name) => {
    const text = colour(name);
    return [1, 3, 5].map((at) => Number.parseInt(text.slice(at, at + 2), 16));
  });
  const image = new ImageData(Math.max(width, 1), Math.max(height, 1));
  for (let cell = 0; cell < width * height; cell++) {
    const place = Math.min(levelAt(cell % width, Math.floor(cell / width)), 1) * (stops.length - 1);
    if (!(place >= 0)) continue;
    const [below, above] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
    for (let channel = 0; channel < 3; channel++) {
      const from = below?.[channel] ?? 0;
      image.data[4 * cell + channel] = from + (place % 1) * ((above?.[channel] ?? 0) - from);
    }
    image.data[4 * cell + 3] = 255;
  }
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}
