"""Runs hot_path.cc and round_trip.cc under each MPI, and under other tools."""

import json
import re
from collections import defaultdict

from tests.bench import tools
from tests.harness.lab import RANKTAP, TOP, mpirun

RUNS = 9
SWITCHED_OFF = ["env", "RANKTAP_DISABLE=1"]


def costs_of(lab, commands, is_ours=lambda label, name: True):
    """Of programs that use compare.h, run in turn several times: a shared processor has moods."""
    output = lab.folder / "costs.json"
    floors, costs = [], defaultdict(list)
    for _ in range(RUNS):
        for label, command in commands.items():
            tools.run(lab, [*command, f"--benchmark_out={output}", "--benchmark_min_time=0.05"])
            for result in json.loads(output.read_text())["benchmarks"]:
                floors.append(result["F_ns"])
                goal = 0.1 if label == "off" else result["goal_F"]
                name = result["name"]
                costs[label, name, goal if is_ours(label, name) else None].append(result["cost_F"])
    yield "F, ns", floors, None
    for (label, name, goal), values in costs.items():
        yield f"{label}: {name}, F", values, goal


def measure(lab):
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "0"  # Or an empty poll is a system call.
    program = TOP / "bazel-bin/tests/bench/hot_path_openmpi"
    for_mpich = program.with_name("hot_path_mpich")
    run = [RANKTAP, "run", "--"]
    ours = {
        "MPICH": [*run, *mpirun("mpich", 1, for_mpich)],
        "spaced": [*run, *mpirun("openmpi", 1, program, "spaced")],
        "off": [*run, *mpirun("openmpi", 1, *SWITCHED_OFF, program)],
    }
    floors = {
        "floor": tools.under_floor(lab, "openmpi", 1, program),
        "MPICH's floor": tools.under_floor(lab, "mpich", 1, for_mpich),
    }
    commands = ours | floors | tools.commands(1, program)
    yield from costs_of(lab, commands, lambda label, _: label in (*ours, "ranktap"))


def round_trip(lab):
    tools.prepare(lab)
    program = TOP / "bazel-bin/tests/bench/round_trip_openmpi"
    floor = tools.under_floor(lab, "openmpi", 2, program)
    commands = tools.commands(2, program) | {"floor": floor}
    bare, ratios = [], defaultdict(list)
    for _ in range(RUNS):
        for name, command in commands.items():
            found = re.search(r"round trip (\S+) (\S+)", tools.run(lab, command).stdout)
            bare.append(float(found[1]))
            ratios[name].append(float(found[2]))
    yield "a bare round trip of 8 bytes, ns", bare, None
    for name, values in ratios.items():
        yield f"{name}: times bare", values, 1.1 if name == "ranktap" else None
