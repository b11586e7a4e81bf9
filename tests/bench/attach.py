"""How soon `ranktap attach` shows a job, how well it estimates, and what it costs."""

import json
import re
import time
from pathlib import Path
from statistics import mean

from tests.bench.stacks import agent_shares, end
from tests.harness.lab import MELT, build, mpirun, until


def bare(lab, way, ranks):
    job = lab.spawn(mpirun("openmpi", ranks, build("sampled.c"), way))
    until(lambda: len(lab.processes("sampled")) == ranks)
    time.sleep(1 + ranks / 8)  # For MPI_Init.
    return job


def detach(lab):
    lab.ranktap("detach", "last")
    until(lambda: not lab.processes("ranktap-agent"))


def share_in_mpi(steps):
    return 100 * sum(s["mpi_seconds"] for s in steps) / sum(s["seconds"] for s in steps)


def lammps_shares(lab):
    """By the library, and from outside, in runs of their own. One rank has most of the atoms."""
    script = re.sub(r"(?m)^run.*", "balance 0.9 x 0.25\nrun 5000", Path(MELT[-1]).read_text())
    (lab.folder / "in.uneven").write_text("processors 2 1 1\n" + script)
    command = mpirun("openmpi", 2, *MELT[:-1], "in.uneven", "-screen", "none")
    exact = share_in_mpi(lab.measure(command, "--period", "1s")["series"][1:])
    job = lab.spawn(command)
    time.sleep(1)
    lab.ranktap("attach", job.pid)
    job.result()
    return exact, share_in_mpi(lab.until(lambda p: p.job["state"] != "running")["series"])


def measure(lab):
    lab.ranktap("serve")
    job = bare(lab, "dozing", 64)
    times = []
    for _ in range(7):
        start = time.monotonic()
        lab.ranktap("attach", job.pid)
        assert json.loads(lab.ranktap("stacks", "--json").stdout)["ranks"] == 64
        times.append(time.monotonic() - start)
        detach(lab)
    yield "from `attach` to the stacks of 64 ranks, s", times, 2
    end(lab, job)

    shares = [lammps_shares(lab) for _ in range(5)]
    yield "LAMMPS's share in MPI by the library, %", [exact for exact, _ in shares], None
    yield "the estimate's distance from that, points", [abs(a - b) for a, b in shares], 5

    job = bare(lab, "dozing", 128)
    lab.ranktap("attach", job.pid)
    time.sleep(10)  # It finds its pace.
    yield "the agent of 128 ranks, % of a core", agent_shares(lab), 4
    end(lab, job)

    # The ranks add up the time that they lose in short gaps, and the two ways alternate.
    def lost(is_attached):
        job = bare(lab, "counting", 2)
        if is_attached:
            lab.ranktap("attach", job.pid)
        time.sleep(1)
        start = time.monotonic()
        time.sleep(2)
        stop = time.monotonic()
        tenths = [tuple(map(float, line.split())) for line in end(lab, job).splitlines()]
        return 100 * mean(share for at, share in tenths if start < at < stop)

    yield "lost by 2 busy ranks, %", [lost(True) - lost(False) for _ in range(7)], 1
