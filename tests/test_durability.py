"""What a collector has acknowledged, it keeps. KILLS=200 gives the long form of the kill test."""

import os
import random
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import grpc
import pytest

from tests.harness.cluster import Host, require_namespaces
from tests.harness.lab import until
from tests.harness.wire import Node, Wire, refusal

JOB = "0123456789ab"
NODES = 6


def stored_periods(wire, rank):
    total = wire.total(JOB, "time_ns", ranks=[{"first": rank, "last": rank}])
    assert total % 1000 == 0
    return total // 1000


@pytest.mark.parametrize("ranks", [NODES, 2000])  # A large job is examined apart.
def test_all_that_was_acknowledged_is_there_once_after_each_kill(lab, store, ranks):
    chance = random.Random(ranks)
    acknowledged = [0] * NODES

    def send(connection, rank):
        node = Node(Wire(connection), JOB, rank, ranks)
        # As an agent does, it begins with what may have been counted.
        period = max(acknowledged[rank] - 3, 0)
        with suppress(grpc.RpcError):
            while True:
                node.send(period)
                period += 1
                acknowledged[rank] = max(acknowledged[rank], period)
        node.close()

    lab.ranktap("serve", *store)
    for _ in range(int(os.environ.get("KILLS", "6"))):
        connection = lab.connection()
        before = min(acknowledged)
        senders = [threading.Thread(target=send, args=(connection, rank)) for rank in range(NODES)]
        for sender in senders:
            sender.start()
        until(lambda before=before: min(acknowledged) > before)
        time.sleep(chance.uniform(0, 0.3))
        os.kill(connection["pid"], signal.SIGKILL)
        for sender in senders:
            sender.join()
        until(lambda: not lab.processes("ranktap"))
        lab.ranktap("serve")

        wire = Wire(lab.connection())
        stored = [stored_periods(wire, rank) for rank in range(NODES)]
        # The one that was on its way may be there too.
        assert {kept - told for kept, told in zip(stored, acknowledged, strict=True)} <= {0, 1}
        assert wire.GetJob(job=JOB).windows_straight == sum(stored)


def test_on_a_full_disk_it_acknowledges_nothing_answers_and_recovers(lab):
    require_namespaces()
    host = Host(lab, "small")
    host.hide(lab.home, size="8m")
    lab.prefix = [word.replace("--all", "--mount") for word in host.enter]
    lab.home = Path(f"/proc/{host.pid}/root{lab.home}")
    lab.ranktap("serve")
    wire = Wire(lab.connection())
    node = Node(wire, JOB)
    node.send(0)
    host.sh("cat /dev/zero >home/filler || true")
    period = 1
    while (outcome := refusal(node.send, period))[0] == "OK":
        period += 1
    assert outcome[0] == "UNAVAILABLE" and "disk is full" in outcome[1]
    assert stored_periods(wire, 0) == period
    assert "nothing can be stored" in lab.ranktap("status").stdout

    host.sh("rm home/filler")
    Node(wire, JOB).send(period)
    assert stored_periods(wire, 0) == period + 1
    assert lab.json("status")["health"]["failure"] == ""


def test_a_damaged_store_is_named_and_left_as_it_is(lab):
    lab.ranktap("serve")
    Node(Wire(lab.connection()), JOB).send(0)
    lab.ranktap("stop")
    store = lab.home / "store.sqlite"
    damaged = store.read_bytes()[:10000]
    store.write_bytes(damaged)
    (line,) = lab.ranktap("jobs", status=1).stderr.splitlines()
    assert str(store) in line and "move it away" in line
    assert store.read_bytes() == damaged


def test_a_second_collector_is_refused_also_from_another_host(lab):
    lab.ranktap("serve")
    assert "already owns" in lab.ranktap("serve", status=1).stderr
    require_namespaces()
    lab.prefix = Host(lab, "other").enter
    assert (
        f"a collector on {lab.connection()['host']} already"
        in lab.ranktap("serve", status=1).stderr
    )
