"""A collector's gRPC API, with messages made from the project's .proto files."""

import functools
import importlib
import queue
import subprocess
import sys
from types import SimpleNamespace

import grpc

from tests.harness.lab import PROGRAMS, TOP


@functools.cache
def schema():
    """Every message class by its name, and under `methods` each RPC's descriptor."""
    folder = PROGRAMS / "messages"
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted((TOP / "proto/ranktap/v1").glob("*.proto"))
    subprocess.run(["protoc", f"-I{TOP}/proto", f"--python_out={folder}", *sources], check=True)
    sys.path.insert(0, str(folder))
    found = SimpleNamespace(methods={})
    for source in sources:
        module = importlib.import_module(f"ranktap.v1.{source.stem}_pb2")
        for name in module.DESCRIPTOR.message_types_by_name:
            setattr(found, name, getattr(module, name))
        for service in module.DESCRIPTOR.services_by_name.values():
            found.methods |= service.methods_by_name
    return found


class Wire:
    """`wire.GetJob(job="last")` calls that method. One that streams its replies gives a list."""

    def __init__(self, connection, token=...):
        token = connection["token"] if token is ... else token
        self.metadata = [] if token is None else [("authorization", "Bearer " + token)]
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self.channel = grpc.insecure_channel(f"127.0.0.1:{connection['grpc_port']}", options)

    def open(self, name, requests, timeout=120):
        """The replies, as they come."""
        method = schema().methods[name]
        return self.channel.stream_stream(
            f"/{method.containing_service.full_name}/{name}",
            lambda message: message.SerializeToString(),
            getattr(schema(), method.output_type.name).FromString,
        )(iter(requests), metadata=self.metadata, timeout=timeout)

    def __getattr__(self, name):
        method = schema().methods[name]

        def call(**fields):
            replies = list(self.open(name, [getattr(schema(), method.input_type.name)(**fields)]))
            return replies if method.server_streaming else replies[0]

        return call

    def total(self, job, metric, **fields):
        """Of a vital, over the history."""
        series = self.GetSeries(job=job, metrics=[metric], **fields)
        return sum(step.figures[metric].total for step in series.steps)


def refusal(call, *arguments, **fields):
    """The name of the status that the call ends with, and its message."""
    try:
        call(*arguments, **fields)
    except grpc.RpcError as error:
        return error.code().name, error.details()
    return "OK", ""


class Node:
    """A made-up agent with one rank, which spends 1,000 ns in each period."""

    def __init__(self, wire, job, rank=0, ranks=1):
        self.rank = rank
        self.description = {"id": job, "name": "made-up", "ranks": ranks, "period_ns": 10**9}
        self.outbox = queue.SimpleQueue()
        self.receipts = wire.open("Deliver", iter(self.outbox.get, None))

    def send(self, period, vitals=None, **fields):
        """Returns once it is acknowledged."""
        figures = (vitals or {"time_ns": 1000}).items()
        vitals = {
            "paths": [0],
            "indexes": [self.rank],
            "columns": [{"metric": metric, "total": [value]} for metric, value in figures],
        }
        node = self.rank + 1
        window = {"first_period": period, "last_period": period, "nodes": [node], "vitals": vitals}
        parts = {"windows": [window], "heartbeats": [{"node": node}], "job": self.description}
        self.description = None
        self.outbox.put(schema().Delivery(version=1, sequence=period + 1, **parts | fields))
        while next(self.receipts).sequence != period + 1:
            pass

    def close(self):
        self.outbox.put(None)
        self.receipts.cancel()
