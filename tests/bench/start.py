"""What `ranktap run` adds to the wall time of a job that starts, synchronises and ends."""

import os
import signal
import time

from tests.harness.lab import MPIS, RANKTAP, build, mpirun


def milliseconds(lab, command):
    start = time.perf_counter()
    lab.call(command)
    return 1000 * (time.perf_counter() - start)


def added(lab, command, runs):
    return [
        milliseconds(lab, [RANKTAP, "run", "--", *command]) - milliseconds(lab, command)
        for _ in range(runs)
    ]


def measure(lab):
    lab.ranktap("serve")
    commands = {mpi: mpirun(mpi, 2, build("ending.c", mpi), "well") for mpi in MPIS}
    for mpi, command in commands.items():
        yield f"{mpi}: with a running collector, ms", added(lab, command, 15), 100
    os.kill(lab.connection()["pid"], signal.SIGSTOP)
    for mpi, command in commands.items():
        yield f"{mpi}: with one that never answers, ms", added(lab, command, 3), 2000
