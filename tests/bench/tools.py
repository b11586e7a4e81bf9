"""Ways to run an MPI program: under ranktap, and under the tools that it is compared with.

BENCH_PRELOADS="IPM=/path/libipm.so mpiP=/path/libmpiP.so" adds tools that are built for Open MPI.
"""

import os
import shutil

from tests.harness.lab import RANKTAP, TOP, mpirun


def named_paths(variable):
    return dict(pair.split("=", 1) for pair in os.environ.get(variable, "").split())


def prepare(lab):
    """Starts the collector, and lets ranks wait by spinning, as they do on a cluster."""
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "0"
    lab.ranktap("serve")


def build_floor(lab, mpi="openmpi"):
    library = lab.folder / f"floor-{mpi}.so"
    flags = ["-O2", "-shared", "-fPIC", "-fno-plt"]
    lab.call([f"mpicc.{mpi}", *flags, TOP / "tests/bench/floor.c", "-o", library])
    return library


def under_floor(lab, mpi, ranks, program):
    return mpirun(mpi, ranks, "env", f"LD_PRELOAD={build_floor(lab, mpi)}", program)


def commands(ranks, *words, inner=()):
    """By tool. `inner` goes between the launcher and the tool."""
    found = {"ranktap": [RANKTAP, "run", "--", *mpirun("openmpi", ranks, *inner, *words)]}
    if shutil.which("eztrace"):
        found["EZTrace"] = mpirun("openmpi", ranks, *inner, "eztrace", "-t", "openmpi", *words)
    for name, library in named_paths("BENCH_PRELOADS").items():
        found[name] = mpirun("openmpi", ranks, *inner, "env", f"LD_PRELOAD={library}", *words)
    return found


def run(lab, command):
    result = lab.call(command)
    for trace in lab.folder.glob("*_trace"):  # EZTrace will not write over its last.
        shutil.rmtree(trace)
    return result
