"""Past a limit the refusal names it, and other jobs go on, with the collector's memory capped."""

import resource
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
