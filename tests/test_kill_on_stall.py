"""--kill-on-stall acts on evidence alone, and says that it has."""

import os
import signal
import time

import pytest

from tests.harness.lab import OWN_NODE, build, mpirun, until

KILL = ("--stall-after", "500ms", "--kill-on-stall", "1500ms")


def faulty(way, mpi="openmpi", ranks=2, *before):
    return mpirun(mpi, ranks, *before, build("faults.c", mpi, link=True), way)


def send(pids, sent):
    for pid in pids:
        os.kill(pid, sent)


def test_its_kill_has_a_status_of_its_own_and_is_no_crash(lab, mpi):
    result = lab.run(faulty("deadlock-receives", mpi, 3), *KILL, status=124)
    assert "crash" not in result.stderr
    profile = lab.profile()
    assert (profile.job["state"], profile.findings("crash")) == ("aborted", [])
    assert "--kill-on-stall" in profile.job["ending"]
    assert {rank["state"] for rank in profile["ranks"]} == {"died"}


def test_one_stopped_rank_on_a_node_of_its_own_is_a_stall(lab):
    lab.run(faulty("stall-stopped", "openmpi", 2, *OWN_NODE), *KILL, status=124)
    assert [row["ranks"] for row in lab.profile().findings("stall")] == [[1]]


@pytest.mark.parametrize(
    "way", ["spawn", "merged", "spawned", "child", "pipe", "thread", "semaphore"]
)
def test_waiting_for_a_process_outside_the_job_is_shown_and_lives(lab, way):
    lab.env.update(OMPI_MCA_btl="self,tcp", OMPI_MCA_btl_tcp_if_include="lo")
    if way in ("pipe", "thread"):
        os.mkfifo(lab.folder / "go")
    job = lab.start(mpirun("openmpi", 2, build("patient.c"), way), *KILL)

    def has_waited_long():
        assert job.poll() is None
        return any(row["seconds"] > 4 for row in lab.json("jobs"))

    until(has_waited_long)
    (lab.folder / "go").write_text("")
    stderr = job.result().stderr
    assert "ranktap: stall" in stderr
    for row in lab.json("jobs"):
        assert not lab.profile(row["id"]).findings("crash", "deadlock", "mismatch")


@pytest.mark.parametrize("also", [[], ["ranktap-agent"]])
@pytest.mark.parametrize("before", [[], OWN_NODE])
def test_time_in_which_all_ranks_were_stopped_does_not_count(lab, before, also):
    """Rank 1 is stopped in its own code and rank 0 in MPI, and both then stand a little longer."""
    job = lab.start(faulty("stall-passing", "openmpi", 2, *before), "--kill-on-stall", "4s")
    lab.until(lambda profile: profile.calls("Barrier") == 20)
    stopped = [pid for name in [*also, "faults"] for pid in lab.processes(name)]
    send(stopped, signal.SIGSTOP)
    if not also:
        shown = lab.until(lambda profile: profile.job["suspended"])
        assert (shown.job["state"], shown.job["verdict"][:10]) == ("running", "Suspended:")
    time.sleep(6)
    send(stopped[::-1], signal.SIGCONT)
    resumed_at = lab.until(lambda profile: profile.job["seconds"] > 6).job["seconds"]
    lab.until(lambda profile: profile.job["seconds"] > resumed_at + 0.3)
    (lab.folder / "go").touch()
    lab.until(lambda profile: profile.calls("Allreduce") > 300)
    (lab.folder / "stop").touch()
    job.result()

    profile = lab.profile()
    assert not profile.job["suspended"]
    assert all(rank["suspended_seconds"] > 4 for rank in profile["ranks"])
    assert not profile.findings("crash", "stall", "long_phase", "slowdown")
    # Rank 1 really is late, but only for the moments before and after.
    assert all(row["cost_seconds"] < 3 for row in profile.findings("straggler", "imbalance"))
