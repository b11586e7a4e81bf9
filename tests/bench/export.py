"""Each export of a simulated job with 200 regions, at two sizes."""

import os
import time

from tests.bench.collector import memory_mib
from tests.harness.lab import GENERATOR

FORMATS = ("json", "csv", "html", "hdf5", "folded", "caliper", "perfetto", "ranktap")
SIZES = [int(size) for size in os.environ.get("BENCH_RANKS", "1000 10000").split()]
SIZES = [SIZES[0], SIZES[-1]]


def export(lab, job, form):
    """Seconds, and the peak memory of a fresh collector and the command together."""
    lab.ranktap("stop")
    lab.ranktap("serve")
    flags = ["--format", form, *(["--table", "regions"] if form == "csv" else [])]
    start = time.monotonic()
    result = lab.call(["/usr/bin/time", "-f%M", lab.program, "export", job, *flags, "-o", "out"])
    seconds = time.monotonic() - start
    (lab.folder / "out").unlink()
    return seconds, memory_mib(lab.connection()["pid"], "VmHWM") + int(result.stderr) / 1024


def measure(lab):
    lab.ranktap("serve")
    jobs = []
    for ranks in SIZES:
        shape = [
            f"--nodes={ranks // 125}",
            "--ranks_per_node=125",
            "--periods=20",
            "--simulated_time",
        ]
        lab.call([GENERATOR, "--home", lab.home, *shape])
        jobs.append(lab.json("jobs")[0]["id"])
    lab.ranktap("stop")
    for journal in lab.home.glob("journals/*"):  # Or each fresh collector would read them again.
        journal.unlink()
    for form in FORMATS:
        small, large = ([export(lab, job, form) for _ in range(3)] for job in jobs)
        yield f"{form}, {SIZES[1]:,} ranks, s", [run[0] for run in large], SIZES[1] / 1000
        yield (
            f"  times that of {SIZES[0]:,}",
            [b[0] / a[0] for a, b in zip(small, large, strict=True)],
            None,
        )
        yield "  MiB", [run[1] for run in large], 256
        yield (
            f"  MiB more than for {SIZES[0]:,}",
            [b[1] - a[1] for a, b in zip(small, large, strict=True)],
            None,
        )
