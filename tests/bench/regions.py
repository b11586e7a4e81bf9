"""Runs regions.cc several times, and times a region from Python.

BENCH_VISITS="GPTL=/path/visit.so" adds other tools; see AddPeer in regions.cc.
"""

from pathlib import Path

from tests.bench.hot_path import SWITCHED_OFF, costs_of
from tests.bench.tools import build_floor, named_paths
from tests.harness.lab import RANKTAP, TOP

SCRIPT = """
import timeit, ranktap
@ranktap.region
def timed(): pass
def bare(): pass
def each(code): return timeit.repeat(code, globals=globals(), number=100_000, repeat=9)
print(*each('with ranktap.region("solve"): pass'))
print(*(a - b for a, b in zip(each("timed()"), each("bare()"))))
"""


def peers(lab):
    found = {"floor": build_floor(lab)} | named_paths("BENCH_VISITS")
    for module in Path("/usr/lib").glob("*/fortran/*/fiat/yomhook.mod"):
        found["DR_HOOK"] = lab.folder / "dr_hook.so"
        source = TOP / "tests/bench/dr_hook.f90"
        flags = ["-O2", "-shared", "-fPIC", f"-I{module.parent}", "-lfiat"]
        lab.call(["gfortran", source, "-o", found["DR_HOOK"], *flags])
        lab.env.update(DR_HOOK="1", DR_HOOK_OPT="prof", DR_HOOK_NOT_MPI="1", DR_HOOK_SILENT="1")
    return [f"{name}={library}" for name, library in found.items()]


def measure(lab):
    program = TOP / "bazel-bin/tests/bench/regions"
    commands = {
        "on": [RANKTAP, "run", "--", program, *peers(lab)],
        "off": [*SWITCHED_OFF, program, "--benchmark_filter=^By(Scope|Name)$"],
    }
    yield from costs_of(lab, commands, lambda _, name: not name.startswith("Peer"))
    lines = lab.run(["/usr/bin/python3", "-c", SCRIPT], "--period", "1s").stdout.splitlines()
    for what, line in zip(["with, by name", "a decorator"], lines, strict=True):
        yield f"Python: {what}, ns", [float(seconds) * 1e4 for seconds in line.split()], 1000
