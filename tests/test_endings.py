"""However a job ends, its profile is there to the last call, and nothing of ours stays behind."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.harness.lab import OWN_NODE, build, mpirun, until


def check_aborted(lab, ending):
    profile = lab.until(
        lambda profile: all(rank["state"] != "running" for rank in profile["ranks"])
    )
    assert profile.job["state"] == "aborted"
    assert re.search(ending, profile.job["ending"])
    lab.ranktap("stop")
    until(lambda: not lab.processes())
    return profile


@pytest.mark.parametrize(
    ("way", "ending"),
    [
        ("abort", "called MPI_Abort with code 7"),
        # Before Linux 6.15, how a process ended is known only until its parent has waited for it.
        ("segv", "was killed by SIGSEGV|died"),
        ("exit", "exited (with status 0 )?before MPI_Finalize"),
    ],
)
def test_a_rank_dies(lab, mpi, way, ending):
    command = mpirun(mpi, 2, *OWN_NODE, build("ending.c", mpi), way)
    # Hydra's status depends on which of the deaths it notices first.
    status = lab.call(command, status=None).returncode if mpi == "openmpi" else None
    lab.run(command, "--period", "1h", "--reduce", "mpi", status=status)
    assert check_aborted(lab, f"^rank 1 on n1 ({ending})").calls("Barrier", rank=1) == 50


def test_a_rank_runs_out_of_memory(lab):
    own = re.search(r":memory:(.*)", Path("/proc/self/cgroup").read_text())
    if not own or os.geteuid() != 0:
        pytest.skip("this machine lacks root, or the memory controller of cgroup v1")
    cgroup = Path(f"/sys/fs/cgroup/memory{own[1]}/ranktap-test-{os.getpid()}")
    cgroup.mkdir()
    try:
        (cgroup / "memory.limit_in_bytes").write_text("200M")
        (cgroup / "memory.swappiness").write_text("0")
        confined = ["sh", "-c", f'echo $$ >{cgroup}/cgroup.procs; exec "$0" "$@"']
        lab.run(mpirun("openmpi", 2, *confined, build("ending.c"), "memory"), status=137)
        assert check_aborted(lab, "^rank 1 .* out of memory").calls("Barrier", rank=1) == 50
    finally:
        lab.__exit__()
        until(lambda: not (cgroup / "cgroup.procs").read_text())
        cgroup.rmdir()


def test_a_job_that_is_terminated_is_not_finished_whatever_its_launcher_says(lab, mpi):
    job = lab.start(mpirun(mpi, 2, build("ending.c", mpi), "hang"), "--period", "1h")
    until((lab.folder / "hanging").exists)
    job.terminate()
    job.result(None)
    assert check_aborted(lab, "its command was sent SIGTERM").calls("Barrier", rank=0) == 60


def test_a_job_killed_in_mpi_init_leaves_nothing(lab, mpi):
    program = build("ending.c", mpi)
    job = lab.start(mpirun(mpi, 1, program, "well", ":", "-n", 1, "sleep", "1000"))
    until(lambda: lab.processes("ranktap-agent"))
    for pid in lab.processes("ending") + lab.processes("sleep"):
        with suppress(ProcessLookupError):  # The launcher may be quicker.
            os.kill(pid, signal.SIGKILL)
    job.result(None)
    assert lab.measure(mpirun(mpi, 2, program, "well")).calls("Barrier") == 102
    assert len(lab.json("jobs")) == 1
    until(lambda: not lab.processes("ranktap-agent"))
