"""The scorecard, how soon a stall is found, and what diagnosing a huge job costs."""

import sys

from tests.harness.lab import TOP, mpirun

PERIOD, LIMIT = 0.5, 2


def measure(lab):
    for line in lab.call([TOP / "bazel-bin/tests/bench/wait_graph"]).stdout.splitlines():
        what, times = line.split(":")
        yield f"100,000 ranks, {what}, ms", [float(each) for each in times.split()], 100

    scorecard = lab.spawn([TOP / "bazel-bin/tests/scorecard/scorecard"]).result(seconds=3600)
    print(scorecard.stderr, end="", file=sys.stderr)
    for line in scorecard.stdout.splitlines():
        what, count = line.split(":")
        yield what, [int(count)], 0

    delays = []
    for run in range(7):
        # The rank leaves at another point of the period each time.
        script = (
            f"import time; from mpi4py import MPI; time.sleep({1 + run * PERIOD / 7});"
            "MPI.COMM_WORLD.Barrier(); rank = MPI.COMM_WORLD.rank;"
            "print(time.time(), flush=True) if rank else MPI.COMM_WORLD.Barrier(); time.sleep(99)"
        )
        flags = [
            "--period",
            PERIOD,
            "--stall-after",
            LIMIT,
            "--kill-on-stall",
            LIMIT,
            "--on-finding",
            "grep -q '\"stall\"' && date +%s.%N >>told || true",
        ]
        left = float(
            lab.run(
                mpirun("openmpi", 2, "/usr/bin/python3", "-c", script), *flags, status=None
            ).stdout
        )
        delays.append(
            (float((lab.folder / "told").read_text().split()[-1]) - left - LIMIT) / PERIOD
        )
    yield "from the limit to --on-finding, periods", delays, 2
