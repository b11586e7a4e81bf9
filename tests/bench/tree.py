"""The time that ranks spend carrying the tree's mail, by their own clock."""

import time

from tests.harness.lab import MPIS, OWN_NODE, build, mpirun

PERIOD = 0.25


def microseconds_a_period(lab, command):
    job = lab.start(command, "--reduce", "mpi", "--period", PERIOD)
    first = lab.until(
        lambda profile: profile.job["state"] == "running" and profile.job["windows_by_tree"] > 8
    )
    time.sleep(20 * PERIOD)
    last = lab.profile()
    lab.finish(job)
    return [
        1e6
        * PERIOD
        * (late["tree_seconds"] - early["tree_seconds"])
        / (late["seconds"] - early["seconds"])
        for early, late in zip(first["ranks"], last["ranks"], strict=True)
    ]


def measure(lab):
    # A rank that yields its core inside MPI would be charged for whatever runs next.
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "0"
    for mpi in MPIS:
        runs = [
            microseconds_a_period(lab, mpirun(mpi, 2, *OWN_NODE, build("ring.c", mpi)))
            for _ in range(3)
        ]
        yield f"{mpi}: the root, us a period", [run[0] for run in runs], 100
        yield f"{mpi}: a leaf, us a period", [run[1] for run in runs], 100
