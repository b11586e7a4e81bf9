import { create } from "@bufbuild/protobuf";
import { type Spread, SpreadSchema } from "./gen/ranktap/v1/model_pb";

export type Figures = Record<string, Spread>;

const ZERO = create(SpreadSchema);

/** A metric that is absent is zero. */
export const figure = (figures: Figures, metric: string): Spread => figures[metric] ?? ZERO;

export const fraction = (part: number | bigint, whole: number | bigint): number =>
  Number(whole) > 0 ? Number(part) / Number(whole) : 0;
