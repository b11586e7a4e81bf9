"""Runs hot_path.cc under each MPI."""

import json
from collections import defaultdict

from tests.harness.lab import MPIS, TOP, mpirun

RUNS = 9


def costs_of(lab, label, command):
    """Of a program that uses compare.h, run several times: a processor that is shared has moods."""
    command = [*command, "--benchmark_format=json", "--benchmark_min_time=0.1"]
    floors, costs = [], defaultdict(list)
    for _ in range(RUNS):
        for result in json.loads(lab.run(command, "--period", "1s").stdout)["benchmarks"]:
            floors.append(result["F_ns"])
            costs[result["name"], result["goal_F"]].append(result["cost_F"])
    yield f"{label}F, ns", floors, None
    for (name, goal), values in costs.items():
        yield f"{label}{name}, F", values, goal


def measure(lab):
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "0"  # Or an empty poll is a system call.
    for mpi in MPIS:
        yield from costs_of(
            lab, f"{mpi}: ", mpirun(mpi, 1, TOP / f"bazel-bin/tests/bench/hot_path_{mpi}")
        )
