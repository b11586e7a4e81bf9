"""How near the account comes to a program's own timers, and what it costs."""

import time
from statistics import mean

from tests.bench.collector import memory_mib
from tests.bench.stacks import agent_shares, end, ranks_that
from tests.harness.lab import RANKTAP, build, mpirun, until

PART_OF_WAY = {"sync": "file", "write": "file", "text": "file", "sleep": "sleep"}


def errors(lab, way, ranks):
    """For each rank, in points. Its own timers take in its waits for a core."""
    command = mpirun("openmpi", ranks, build("account.c"), way, 60, "all")
    lines = lab.run(command, "--period", "1s").stdout.splitlines()
    profile = lab.profile()
    for rank, computing, other in (map(float, line.split()) for line in lines):
        row = profile.row("account", rank=rank)
        seconds = profile.row("ranks", rank=rank)["seconds"]
        distances = (
            computing - row["compute_seconds"] / seconds,
            other - row[f"{PART_OF_WAY[way]}_seconds"] / seconds,
        )
        yield 100 * max(map(abs, distances))


def accuracy(lab):
    for way in PART_OF_WAY:
        yield f"{way}: the worse of two parts, points off", list(errors(lab, way, 2)), 5


def cost(lab):
    for way in ("dozing", "writing"):
        job = ranks_that(lab, way, 128)
        time.sleep(5)
        yield f"the agent of 128 {way} ranks, % of a core", agent_shares(lab), 2.5
        (agent,) = lab.processes("ranktap-agent")
        yield "  MiB at its peak", [memory_mib(agent, "VmHWM") - memory_mib(agent, "RssShmem")], 40
        end(lab, job)
        until(lambda: not lab.processes("ranktap-agent"))

    # The ranks add up the time that they lose in short gaps, and the two ways alternate.
    def lost(*before):
        job = lab.spawn([*before, *mpirun("openmpi", 2, build("sampled.c"), "counting")])
        time.sleep(1.5)
        start = time.monotonic()
        time.sleep(3)
        stop = time.monotonic()
        tenths = [tuple(map(float, line.split())) for line in end(lab, job).splitlines()]
        return 100 * mean(share for at, share in tenths if start < at < stop)

    yield "lost by 2 busy ranks, %", [lost(RANKTAP, "run", "--") - lost() for _ in range(7)], 0.5
