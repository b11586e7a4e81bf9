"""Reduction over the communicator, between pretend nodes."""

import os
import signal

import pytest

from tests.harness.lab import OWN_NODE, build, mpirun
from tests.harness.profile import ring_peers

RING_CALLS = {
    f"MPI_{name}" for name in ("Init", "Isend", "Probe", "Recv", "Wait", "Allreduce", "Finalize")
}


def check_whole(lab, ranks, laps):
    """Nothing of ours is in a count, and no period of any node is missing or doubled."""
    profile = lab.whole_profile()
    assert profile.peers() == ring_peers(ranks, laps)
    assert {row["function"] for row in profile["calls"]} == RING_CALLS
    return profile


def test_windows_climb_the_tree_unseen_by_the_program(lab, mpi):
    job = lab.start(mpirun(mpi, 2, *OWN_NODE, build("ring.c", mpi)), "--reduce", "mpi")
    lab.until(lambda profile: profile.job["windows_by_tree"] >= 10)
    check_whole(lab, 2, lab.finish(job))
    # MPICH complains at MPI_Finalize of any request or communicator that is left.
    assert all(line.startswith("ranktap: ") for line in job.result().stderr.splitlines())
    assert "came by the tree" in lab.ranktap("report").stdout


def test_a_tree_of_three_levels(lab):
    job = lab.start(
        mpirun("openmpi", 11, *OWN_NODE, build("ring.c")), "--reduce", "mpi", "--period", "500ms"
    )
    lab.until(lambda profile: profile.job["windows_by_tree"] >= 33)
    assert check_whole(lab, 11, lab.finish(job)).job["nodes"] == 11


def test_only_leaders_carry_mail(lab):
    two_each = ["sh", "-c", 'RANKTAP_NODE=n$((OMPI_COMM_WORLD_RANK / 2)) exec "$0"']
    job = lab.start(mpirun("openmpi", 4, *two_each, build("ring.c")), "--reduce", "mpi")
    lab.until(lambda profile: sum(rank["tree_seconds"] > 0 for rank in profile["ranks"]) >= 2)
    profile = check_whole(lab, 4, lab.finish(job))
    assert [rank["tree_seconds"] > 0 for rank in profile["ranks"]] == [True, False, True, False]


def test_windows_go_straight_while_the_tree_stalls(lab):
    job = lab.start(mpirun("openmpi", 3, *OWN_NODE, build("ring.c")), "--reduce", "mpi")
    root = lab.until(lambda profile: profile.job["windows_by_tree"]).row("ranks", rank=0)["pid"]
    os.kill(root, signal.SIGSTOP)
    before = lab.profile().job["windows_straight"]
    stalled = lab.until(lambda profile: profile.job["windows_straight"] >= before + 30)
    os.kill(root, signal.SIGCONT)
    lab.until(lambda profile: profile.job["windows_by_tree"] >= stalled.job["windows_by_tree"] + 6)
    check_whole(lab, 3, lab.finish(job))


def test_a_program_can_ask_for_the_tree_itself(lab, mpi):
    job = lab.start(mpirun(mpi, 2, *OWN_NODE, build("ring.c", mpi, "-DREDUCE_OVER", link=True)))
    lab.until(lambda profile: profile.job["windows_by_tree"])
    check_whole(lab, 2, lab.finish(job))


@pytest.mark.parametrize(("flags", "reduce"), [([], "auto"), (["-DREDUCE_OVER"], "node")])
def test_there_is_no_tree_in_doubt_or_against_the_users_word(lab, flags, reduce):
    job = lab.start(
        mpirun("openmpi", 2, *OWN_NODE, build("ring.c", "openmpi", *flags, link=True)),
        "--reduce",
        reduce,
    )
    lab.until(lambda profile: profile.job["windows_straight"] >= 20)
    assert check_whole(lab, 2, lab.finish(job)).job["windows_by_tree"] == 0


def test_a_rank_without_the_library_hangs_nothing(lab, mpi):
    program = build("ending.c", mpi)
    profile = lab.measure(
        mpirun(mpi, 1, program, "well", ":", "-n", 1, "env", "-u", "LD_PRELOAD", program, "well")
    )
    assert (profile.job["state"], profile.job["ranks"], profile.calls("Barrier")) == (
        "finished",
        2,
        51,
    )
    # A rank so brief may end before it is found from outside.
    report = lab.ranktap("report").stdout
    assert "only 1 of 2 ranks measured" in report or "(1 only observed)" in report
    assert "hangs" in lab.ranktap("run", "--help").stdout
