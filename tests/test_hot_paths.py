"""The hot paths' cost, in instructions under callgrind, so that no clock decides."""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, field

import pytest

from tests.harness.lab import build, mpirun

# Of the library's own, for all calls of a path: up to a twentieth over what they take. The MPI
# calls are timed ones, and the polls are untimed. Counting makes a call so long that the agent may
# ask for its stack. That adds up to 7 to each wrapper, and the budgets have room for it.
BUDGETS = {
    "by_handle": 88,
    "by_name": 95,
    "by_name_in_buffer": 154,
    "by_fortran_name": 103,
    "send_recv": 330,
    "sendrecv": 202,
    "irecv_isend_waitall": 600,
    "allreduce": 185,
    "iprobe": 96,
    "test": 102,
}


@dataclass(order=True)
class Cost:
    instructions: int = 0
    system_calls: int = 0
    callees: set = field(default_factory=set, compare=False)


def cost_in(dump):
    """The path's name, and what libranktap.so itself did, unless the agent had asked for it."""
    cost, ours, is_asked, is_of_callee = Cost(), False, False, False
    for line in dump.splitlines():
        key, _, value = line.partition("=")
        if key == "ob":
            ours = "libranktap" in value
        elif key == "fn":
            is_asked = "CopyStack" in value or "CopyFrames" in value
        elif key == "cfn" and ours:
            cost.callees.add(value)
        elif key == "calls":
            is_of_callee = True
        elif re.match(r"[-+*\d]", line):
            counts = [*map(int, line.split()[1:]), 0, 0]
            if ours and not is_asked and not is_of_callee:
                cost.instructions += counts[0]
                cost.system_calls += counts[1]
            is_of_callee = False
    return re.search(r"Trigger: Client Request: (\w+)", dump)[1], cost


@pytest.mark.alone
@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_each_keeps_to_its_instructions_and_neither_allocates_nor_enters_the_kernel(lab):
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "0"
    callgrind = ["valgrind", "--tool=callgrind", "--instr-atstart=no", "--compress-strings=no"]
    callgrind += ["--collect-systime=yes", "--callgrind-out-file=counts"]
    lab.run(mpirun("openmpi", 1, *callgrind, build("hot_paths.c", link=True)), "--period", "1s")
    tries = defaultdict(list)
    for dump in lab.folder.glob("counts.*"):
        name, cost = cost_in(dump.read_text())
        tries[name].append(cost)
    costs = {name: min(tries[name]) for name in BUDGETS}
    counts = {name: cost.instructions for name, cost in costs.items()}
    assert all(0.7 * most < counts[name] <= most for name, most in BUDGETS.items()), str(counts)
    assert not any(cost.system_calls for cost in costs.values())
    callees = set().union(*(cost.callees for cost in costs.values()))
    assert not {name for name in callees if not re.search("MPI_|ranktap|strlen|strcmp", name)}


@pytest.mark.alone
def test_untimed_polls_are_counted_exactly_and_their_time_is_called_an_estimate(lab, mpi):
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "0"
    probes, tests = map(int, lab.run(mpirun(mpi, 1, build("polling.c", mpi))).stdout.split())
    profile = lab.profile()
    assert (profile.calls("Iprobe"), profile.calls("Test")) == (probes, tests)
    assert profile.total("received_bytes") == 4
    (rank,) = profile["ranks"]
    assert 0 < rank["mpi_seconds"] <= rank["seconds"]
    assert "their time is an estimate" in " ".join(lab.ranktap("report").stdout.split())


def bursts(lab, ranks, trips, pause, rounds):
    """The profile, and for each rank its seconds in all and in computing, by its own clock."""
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "0"
    lines = lab.run(mpirun("openmpi", ranks, build("bursts.c"), trips, pause, rounds)).stdout
    return lab.profile(), [[*map(float, it.split()[1:])] for it in sorted(lines.splitlines())]


def seconds_in_messages(profile, rank):
    calls = ("MPI_Send", "MPI_Recv")
    return sum(profile.total("seconds", rank=rank, function=function) for function in calls)


@pytest.mark.alone
def test_a_burst_is_counted_exactly_and_its_time_is_called_an_estimate(lab):
    trips = 5_000_000
    profile, [(seconds, _)] = bursts(lab, 1, trips, 0, 1)
    assert (profile.calls("Send"), profile.calls("Recv")) == (trips, trips)
    assert profile.peers() == {(0, 0): (trips, 8 * trips)}
    assert profile.total("received_bytes") == 8 * trips
    assert 0.4 * seconds < seconds_in_messages(profile, 0) < 1.01 * seconds
    assert "Calls in bursts" in profile["ranks"][0]["notices"][0]


@pytest.mark.alone
@pytest.mark.parametrize(
    ("trips", "pause", "rounds"), [(1_000_000, 1, 1), (20_000, 0.01, 100), (300, 0.0002, 5000)]
)
def test_a_pause_in_a_burst_is_one_ranks_work_and_the_others_wait(lab, trips, pause, rounds):
    profile, [(seconds, _), (_, computed)] = bursts(lab, 2, trips, pause, rounds)
    assert seconds_in_messages(profile, 0) > computed + 0.6 * (seconds - computed)
    assert seconds_in_messages(profile, 1) < 1.1 * (seconds - computed)


def test_calls_that_make_no_burst_are_all_timed(lab):
    profile, _ = bursts(lab, 1, 50, 0.00001, 20_000)
    assert profile["ranks"][0]["notices"] == []
