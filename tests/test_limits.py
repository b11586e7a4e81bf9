"""Past a limit the refusal names it, and other jobs go on, with the collector's memory capped."""

import resource
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.lab import build, mpirun
from tests.harness.wire import Node, Wire, refusal, schema


@pytest.fixture
def wire(lab):
    lab.ranktap("serve")
    connection = lab.connection()
    # Threads' stacks count in full, so the cap is well above what is resident.
    resource.prlimit(connection["pid"], resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    wire = Wire(connection)
    bystander = Node(Wire(connection, wire.CreateToken(user="ada").card.token), "aaaaaaaaaaaa")
    bystander.send(0)
    yield wire
    bystander.send(1)
    with open(f"/proc/{connection['pid']}/status") as status:
        (peak_kib,) = (int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peak_kib < 1 << 20


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"job": {"ranks": 2**21 + 1}}, "job.ranks: not from 1 to 2,097,152"),
        ({"job": {"name": "x" * 2**20}}, "job: its description is over 1 MiB"),
        ({"paths": [{"name": b"x" * 2**20}]}, "paths: one is over 1 MiB"),
        ({"events": [{"rank": 1}]}, "rank: 1 is not one of the job's 1"),
    ],
)
def test_names_and_ranks(wire, fields, cause):
    node = Node(wire, "bbbbbbbbbbbb")
    fields = fields | {"job": node.description | fields.get("job", {})}
    code, message = refusal(node.send, 0, **fields)
    assert code == "INVALID_ARGUMENT" and cause in message
    assert [job.id for job in wire.ListJobs().jobs] == ["aaaaaaaaaaaa"]


def test_many_messages_that_are_too_large_at_once(lab, wire):
    large = schema().Delivery(version=1, paths=[{"name": b"x" * (32 << 20)}])

    def send(_):
        return refusal(list, Wire(lab.connection()).open("Deliver", [large]))

    assert "33554432" in send(0)[1]
    with ThreadPoolExecutor(40) as pool:
        assert "OK" not in {code for code, _ in pool.map(send, range(40))}


def field(number, payload):
    """A field of a message, as it goes on the wire. Its length takes four bytes."""
    length = [len(payload) >> shift & 127 | 128 for shift in (0, 7, 14)] + [len(payload) >> 21]
    return bytes([number << 3 | 2, *length]) + payload


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("Ingest/Deliver", lambda: b"\x3a\0" * 15_000_000),  # Empty snapshots.
        ("Ingest/Deliver", lambda: field(8, b"\x1a\0" * 15_000_000)),  # A heartbeat's standings.
        ("Query/ListRows", lambda: b"\x7a\0" * 15_000_000),  # A field that is not known.
        ("Query/ImportJob", lambda: b"\x7a\0" * 15_000_000),
    ],
)
def test_a_message_that_is_small_only_until_it_is_parsed(wire, method, message):
    call = wire.channel.stream_stream("/ranktap.v1." + method)
    assert refusal(list, call(iter([message()]), metadata=wire.metadata)) == (
        "RESOURCE_EXHAUSTED",
        "the message would take over 256 MiB once parsed",
    )
    assert refusal(list, call(iter([message()])))[0] == "UNAUTHENTICATED"


def test_calls_a_second(wire):
    call = wire.channel.unary_unary("/ranktap.v1.Query/ListFormats")
    answered = 0
    while True:
        calls = [call.future(b"", metadata=wire.metadata) for _ in range(50)]
        if refused := [each.details() for each in calls if each.exception()]:
            break
        answered += len(calls)
        assert answered < 200_000
    assert refused[0] == "this token is at its limit of 500 calls a second"
    assert answered > 9900


def test_streams_at_once(lab, wire):
    """In bare HTTP/2, since grpcio takes a thread for each stream."""

    def frame(kind, flags, stream, body=b""):
        return len(body).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + body

    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": "/ranktap.v1.Ingest/Deliver",
        ":authority": "here",
        "content-type": "application/grpc",
        "te": "trailers",
        **dict(wire.metadata),
    }
    block = "".join(
        f"\0{len(key):c}{key}{len(value):c}{value}" for key, value in headers.items()
    ).encode()
    with socket.create_connection(("127.0.0.1", lab.connection()["grpc_port"]), 60) as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) + frame(4, 1, 0))
        connection.sendall(b"".join(frame(1, 4, 2 * n + 1, block) for n in range(20_001)))
        heard = b""
        while b"this token is at its limit of 20,000 streams from agents" not in heard:
            more = connection.recv(1 << 16)
            assert more
            heard += more
        assert wire.GetCollector().health.streams == 20_000 + 1  # With the bystander's.


def test_calls_at_once(lab, wire):
    watches = [wire.open("WatchJob", [schema().WatchJobRequest(job="last")]) for _ in range(256)]
    for watch in watches:
        next(watch)
    assert refusal(wire.ListJobs) == (
        "RESOURCE_EXHAUSTED",
        "this token is at its limit of 256 calls at once",
    )
    for watch in watches:
        watch.cancel()


def test_a_job_that_was_removed_is_asked_for_from_its_start(wire):
    node = Node(wire, "bbbbbbbbbbbb")
    node.send(0, snapshots=[{"revision": 1, "rank": {"state": "FINISHED"}}])
    wire.DeleteJob(job="bbbbbbbbbbbb")
    assert refusal(node.send, 1) == ("ABORTED", "job bbbbbbbbbbbb was removed meanwhile")


def test_names_past_a_nodes_cap_fold_in_the_history_alone(lab):
    lab.run(mpirun("openmpi", 3, build("own_names.c", link=True), 15_000))
    profile = lab.whole_profile()
    assert [len(profile.tree(rank)) for rank in range(3)] == [15_000] * 3
    assert "(other)" in "".join(note for rank in profile["ranks"] for note in rank["notices"])
    wire, calls, token = Wire(lab.connection()), Counter(), None
    while token != "":
        page = wire.ListRows(
            job="last", kinds=["KIND_REGION"], range={"end_ns": 10**12}, page_token=token
        )
        calls.update({row.name: row.figures["calls"].total for row in page.rows if row.name})
        token = page.next_page_token
    assert calls.total() == 45_000 and calls["(other)"] > 12_000
