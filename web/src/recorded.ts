// What stands in for the collector in an exported page. server/export/replies.cc records it.

import {
  create,
  type DescMessage,
  equals,
  fromBinary,
  isMessage,
  type Message,
} from "@bufbuild/protobuf";
import { base64Decode } from "@bufbuild/protobuf/wire";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";
import {
  GetSeriesRequestSchema,
  GetTimelineRequestSchema,
  ListRowsRequestSchema,
  ListRowsResponseSchema,
} from "./gen/ranktap/v1/query_pb";

const element = document.getElementById("recorded");

/** The id of the one job that an exported page has. */
export const recordedJob = element?.dataset.job;

const calls = (element?.textContent ?? "").split("\n").map((line) => line.split(" "));

/** A reply of any size will do, and so will one with more kinds of rows. */
const ANY_SIZE = { maxSteps: 0, maxBands: 0, pageSize: 0, kinds: [] };

const kindsOf = (request: Message) =>
  isMessage(request, ListRowsRequestSchema) ? request.kinds : [];

const decode = <T extends DescMessage>(type: T, text = "") => fromBinary(type, base64Decode(text));

const requestsOf = <T extends DescMessage>(method: string, type: T) =>
  calls.flatMap(([name, request]) => (name === method ? decode(type, request) : []));

const heldRanks = requestsOf("GetTimeline", GetTimelineRequestSchema).map(
  ({ ranks }) => ranks?.first,
);
const heldRows = requestsOf("GetSeries", GetSeriesRequestSchema).map(({ row }) => row);

/** What is not to be had gets no link. A collector has everything. */
export const hasRankPage = (rank: number): boolean => !recordedJob || heldRanks.includes(rank);
export const hasHistory = (row: bigint): boolean => !recordedJob || heldRows.includes(row);

const missing = () =>
  new ConnectError("This file does not hold that. The job's archive does.", Code.NotFound);

export const recordedTransport: Transport = {
  async unary(method, _signal, _timeout, _header, input) {
    const asked = create(method.input, input);
    const call = calls.find(([name, request]) => {
      if (name !== method.name) return false;
      const recorded = decode(method.input, request);
      return (
        equals(method.input, { ...asked, ...ANY_SIZE }, { ...recorded, ...ANY_SIZE }) &&
        kindsOf(asked).every((kind) => kindsOf(recorded).includes(kind))
      );
    });
    if (call === undefined) throw missing();
    const [header, trailer] = [new Headers(), new Headers()];
    const message = decode(method.output, call[2]);
    if (isMessage(message, ListRowsResponseSchema))
      message.rows = message.rows.filter(({ kind }) => kindsOf(asked).includes(kind));
    return { stream: false, service: method.parent, method, header, trailer, message };
  },
  stream: () => Promise.reject(missing()),
};
