// What stands in for the collector in an exported page. server/export/html.cc records it.

import { create, type DescMessage, equals, fromBinary } from "@bufbuild/protobuf";
import { base64Decode } from "@bufbuild/protobuf/wire";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";

const element = document.getElementById("recorded");

/** The id of the one job that an exported page has. */
export const recordedJob = element?.dataset.job;

const calls = (element?.textContent ?? "").split("\n").map((line) => line.split(" "));

/** A reply of any size will do. */
const ANY_SIZE = { maxSteps: 0, maxBands: 0, pageSize: 0 };

const decode = <T extends DescMessage>(type: T, text = "") => fromBinary(type, base64Decode(text));

const missing = () =>
  new ConnectError("This file does not hold that. The job's archive does.", Code.NotFound);

export const recordedTransport: Transport = {
  async unary(method, _signal, _timeout, _header, input) {
    const asked = { ...create(method.input, input), ...ANY_SIZE };
    const call = calls.find(
      ([name, request]) =>
        name === method.name &&
        equals(method.input, asked, { ...decode(method.input, request), ...ANY_SIZE }),
    );
    if (call === undefined) throw missing();
    const [header, trailer] = [new Headers(), new Headers()];
    const message = decode(method.output, call[2]);
    return { stream: false, service: method.parent, method, header, trailer, message };
  },
  stream: () => Promise.reject(missing()),
};
