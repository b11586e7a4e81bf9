"""Runs regions.cc several times, and times a region from Python."""

from tests.bench.hot_path import costs_of
from tests.harness.lab import TOP

SCRIPT = """
import timeit, ranktap
@ranktap.region
def timed(): pass
def bare(): pass
def each(code): return timeit.repeat(code, globals=globals(), number=100_000, repeat=9)
print(*each('with ranktap.region("solve"): pass'))
print(*(a - b for a, b in zip(each("timed()"), each("bare()"))))
"""


def measure(lab):
    yield from costs_of(lab, "", [TOP / "bazel-bin/tests/bench/regions"])
    lines = lab.run(["/usr/bin/python3", "-c", SCRIPT], "--period", "1s").stdout.splitlines()
    for what, line in zip(["with, by name", "a decorator"], lines, strict=True):
        yield f"Python: {what}, ns", [float(seconds) * 1e4 for seconds in line.split()], 1000
