"""Whatever fails, the job is unchanged, nothing counts twice, and what is missing is a gap."""

import os
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.harness.cluster import Host, require_namespaces
from tests.harness.lab import OWN_NODE, RANKTAP, build, mpirun, until
from tests.harness.profile import ring_peers
from tests.harness.wire import Node, Wire


def start_ring(lab, command=None):
    job = lab.start(command or mpirun("openmpi", 2, *OWN_NODE, build("ring.c")), "--reduce", "mpi")
    lab.until(lambda profile: profile.job["windows_by_tree"])
    return job


def journals(lab):
    return list(lab.home.glob("journals/*.journal"))


def check_nothing_lost(lab, laps):
    assert lab.whole_profile().peers() == ring_peers(2, laps)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("until_the_end", [False, True])
def test_the_collector_is_killed_or_stopped(lab, fault, until_the_end):
    job = start_ring(lab)
    collector = lab.connection()["pid"]
    os.kill(collector, fault)
    until(lambda: len(journals(lab)) == 2)
    if until_the_end:
        laps = lab.finish(job)
        assert "finished" in job.result().stderr
    if fault == signal.SIGSTOP:
        os.kill(collector, signal.SIGCONT)
    if not until_the_end:
        lab.ranktap("jobs")
        until(lambda: not journals(lab))
        laps = lab.finish(job)
    check_nothing_lost(lab, laps)


def test_across_a_partition_the_journals_serve(lab, cluster):
    job = start_ring(lab, [*cluster.launcher("openmpi"), "-n", 2, build("ring.c")])
    cluster.block(lab.connection()["tls_port"])
    until(lambda: len(journals(lab)) == 2)
    early = lab.profile().calls("Recv")
    lab.until(lambda profile: profile.calls("Recv") > early)
    cluster.unblock()
    until(lambda: not journals(lab))
    check_nothing_lost(lab, lab.finish(job))


@pytest.mark.parametrize("node", ["n0", "n1"])
def test_an_agent_is_killed(lab, node):
    job = start_ring(lab)
    os.kill(lab.agent_of(node), signal.SIGKILL)
    until(lambda: [step["ranks"] for step in lab.timeline()[-5:]] == [1] * 5)
    laps = lab.finish(job)
    profile = lab.until(lambda profile: profile.job["state"] == "lost")
    orphan, other = sorted(profile["ranks"], key=lambda rank: rank["node"] != node)
    assert (orphan["state"], other["state"]) == ("running", "finished")
    assert orphan["as_of"] < other["as_of"]
    assert (
        profile.calls("Recv", rank=orphan["rank"])
        < profile.calls("Recv", rank=other["rank"])
        == laps
    )


@pytest.mark.parametrize("until_the_end", [False, True])
def test_an_agent_is_stopped(lab, until_the_end):
    job = start_ring(lab)
    agent = lab.agent_of("n1")
    os.kill(agent, signal.SIGSTOP)
    until(lambda: [step["ranks"] for step in lab.timeline()[-5:]] == [1] * 5)
    if not until_the_end:
        os.kill(agent, signal.SIGCONT)
        until(lambda: lab.timeline()[-1]["ranks"] == 2)
    laps = lab.finish(job)
    if until_the_end:
        os.kill(agent, signal.SIGCONT)
    check_nothing_lost(lab, laps)
    assert any(step["bands"][1] == -1 for step in lab.timeline())


def test_the_disk_fills(lab):
    require_namespaces()
    host = Host(lab, "small")
    host.hide(lab.home, size="8m")
    lab.prefix = host.enter
    lab.home = Path(f"/proc/{host.pid}/root{lab.home}")
    job = start_ring(lab)
    host.sh("cat /dev/zero >home/filler || true")
    log = lab.home / "collector.log"
    until(lambda: "disk is full" in log.read_text())
    assert lab.profile().job["state"] == "running"

    bystander = lab.call([RANKTAP, "run", "--home", "home/new", "--", "echo", "ran"])
    assert bystander.stdout == "ran\n"
    (notice,) = bystander.stderr.splitlines()
    assert "No space left" in notice
    host.sh("rm home/filler")
    check_nothing_lost(lab, lab.finish(job))


def test_a_journal_is_cut_short_or_damaged(lab):
    job = lab.spawn(
        mpirun("openmpi", 2, RANKTAP, "run", "--period", "100ms", "--", build("ring.c"))
    )
    until(lambda: any(path.stat().st_size > 30_000 for path in journals(lab)))
    laps = lab.finish(job)
    until(lambda: not lab.processes())
    (journal,) = journals(lab)
    whole = journal.read_bytes()
    journal.write_bytes(whole[:15_001])
    cut = lab.profile()
    assert 0 < cut.calls("Recv") < 2 * laps
    assert cut.job["state"] != "finished"

    journal.with_stem("damaged").write_bytes(whole[:15_001] + bytes(64) + whole[15_065:])
    assert lab.profile().calls("Recv") == cut.calls("Recv")
    assert "damaged.journal, byte" in (lab.home / "collector.log").read_text()

    journal.with_stem("whole").write_bytes(whole)
    check_nothing_lost(lab, laps)


@pytest.mark.parametrize("skew", [3600, -3600])
def test_a_nodes_time_of_day_is_wrong(lab, skew):
    lab.ranktap("serve")
    now = int(time.time())
    node = Node(Wire(lab.connection()), "0123456789ab")
    node.description["start_time"] = {"seconds": now + skew - 100}
    node.send(0, send_time={"seconds": now + skew})
    (job,) = lab.json("jobs")
    assert job["state"] == "running"
    assert datetime.fromisoformat(job["started"]).timestamp() == pytest.approx(now - 100, abs=60)
