"""Batch jobs under a real Slurm."""

import os
import signal

import pytest

from tests.harness.lab import RANKTAP, build, until
from tests.harness.profile import ring_peers
from tests.harness.slurm import PMI

RUN = f"{RANKTAP} run --period 200ms"


def test_sbatch_with_nothing_set_up_is_live_from_the_login_node(lab, slurm, mpi):
    batch = slurm.sbatch(
        f"{RUN} -- srun {PMI[mpi]} {build('ring.c', mpi, link=True)}", "-N2", "--time=1-02:00:00"
    )
    until(lambda: any(path.stat().st_size > 20_000 for path in lab.home.glob("journals/*.journal")))
    assert not (lab.home / "leases").exists()

    early = lab.until(
        lambda profile: profile.job["windows_by_tree"] and profile.job["time_limit_seconds"], batch
    )
    assert (early.job["state"], early.job["scheduler_id"], early.job["time_limit_seconds"]) == (
        "running",
        batch,
        93600,
    )
    until(lambda: not list(lab.home.glob("journals/*.journal")))
    os.kill(lab.card()["pid"], signal.SIGKILL)
    until(lambda: list(lab.home.glob("journals/*.journal")))
    (lab.folder / "stop").touch()
    slurm.drain()

    output = slurm.output(batch)
    assert "finished" in output
    assert lab.card()["token"] not in output
    (laps,) = [int(line) for line in output.splitlines() if line.isdigit()]
    profile = lab.whole_profile(batch)
    assert ([rank["node"] for rank in profile["ranks"]], profile.peers()) == (
        ["n1", "n2"],
        ring_peers(2, laps),
    )
    assert not list(lab.home.glob("runs/*"))


def test_an_array_whose_jobs_start_together_and_report_on_themselves(lab, slurm):
    script = f"{RUN} -- srun --mpi=pmix {build('ending.c')} well && {RANKTAP} report $SLURM_JOB_ID"
    array = slurm.sbatch(script, "--array=1-6", "-n2")
    slurm.drain()
    assert not lab.processes("ranktap")
    jobs = lab.json("jobs")
    assert sorted((job["array_id"], job["array_task"], job["state"]) for job in jobs) == [
        (array, str(task), "finished") for task in range(1, 7)
    ]
    assert lab.profile(f"{array}_3").calls("Barrier") == 102
    assert all("MPI_Barrier" in slurm.output(job["scheduler_id"]) for job in jobs)


def test_each_way_to_launch_inside_an_allocation(lab, slurm):
    openmpi, mpich = build("ending.c"), build("ending.c", "mpich")
    (lab.folder / "epilog").write_text("#!/bin/sh\necho $SLURM_PROCID >>epilogs\n")
    (lab.folder / "epilog").chmod(0o755)
    batch = slurm.sbatch(
        f"""set -e
        srun --mpi=pmix {RUN} --name behind -- {openmpi} well
        {RUN} --name orte -- mpirun.openmpi --bind-to none --mca btl self,tcp {openmpi} well
        {RUN} --name hydra -- mpirun.mpich {mpich} well
        {RUN} --name bare -- srun --export=NONE --mpi=pmi2 {mpich} well
        SLURM_TASK_EPILOG=$PWD/epilog {RUN} --name alone -- srun --mpi=none {mpich} well""",
        "-N2",
    )
    slurm.drain()
    jobs = sorted((job["name"], job["measured_ranks"], job["state"]) for job in lab.json("jobs"))
    expected = [("alone", 1), ("alone", 1), ("bare", 2), ("behind", 2), ("hydra", 2), ("orte", 2)]
    assert jobs == [(*job, "finished") for job in expected], slurm.output(batch)
    assert sorted((lab.folder / "epilogs").read_text().split()) == ["0", "1"]


@pytest.mark.parametrize("end", ["scancel", "time limit"])
def test_a_job_that_slurm_ends_has_its_last_call(lab, slurm, end):
    batch = slurm.sbatch(
        f"{RANKTAP} run --period 1h -- srun --mpi=pmix {build('ending.c')} hang", "-N2", "--time=1"
    )
    until((lab.folder / "hanging").exists)
    if end == "scancel":
        lab.call(["scancel", batch])
    slurm.drain(seconds=180)
    assert not lab.processes("ranktap") + lab.processes("ranktap-agent")
    profile = lab.profile(batch)
    assert (profile.job["state"], profile.calls("Barrier")) == ("aborted", 120)
    assert ("time limit of 60.0 s" in profile.job["ending"]) == (end == "time limit")
