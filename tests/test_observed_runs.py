"""`ranktap run` on jobs that its library cannot measure, or not yet."""

import pytest

from tests.harness.lab import RANKTAP, build, mpirun, until
from tests.harness.unseen import ended, line, stall, stop

# Each worker opens one region, as many times as its rank and one.
WORKER = """
import os, ranktap
for _ in range(int(os.environ.get("RANK") or os.environ["SLURM_PROCID"]) + 1):
    with ranktap.region("train"):
        pass
"""


def workers(command):
    return f"for r in 0 1; do RANK=$r WORLD_SIZE=2 MASTER_PORT=29500 {command} & done; wait"


def visits(profile):
    return [row["calls"] for row in profile.rows("regions", path=["train"])]


@pytest.mark.alone
def test_a_rank_that_never_comes_to_init_is_named_and_killed(lab, mpi):
    command = mpirun(mpi, 3, build("unseen.c", mpi), "never")
    said = lab.run(command, "--kill-on-stall", "1s", status=124).stderr
    assert "no rank was measured" not in said
    text = stall(lab, [1])["text"]
    assert "has not come to MPI_Init, and has been sleeping in pause" in text
    assert f"at {line('never')}; ranks 0,2 wait in MPI_Init" in text
    assert lab.profile().rows("findings", kind="crash") == []


def test_a_slow_start_leaves_only_the_measured_job(lab):
    job = lab.start(mpirun("openmpi", 2, build("unseen.c"), "late"), "--stall-after", "6s")
    lab.until(lambda profile: profile.job["observed_ranks"] == 2)
    (lab.folder / "go").touch()
    lab.until(lambda profile: profile.calls("Allreduce"))
    until(lambda: len(lab.processes("ranktap-agent")) == 1)
    assert "observed" not in stop(lab, job).stderr
    (listed,) = lab.json("jobs")
    assert (listed["measured_ranks"], listed["observed_ranks"]) == (2, 0)


def test_a_script_that_prepares_a_rank_is_not_killed_and_leaves_one_job(lab):
    script = '[ $OMPI_COMM_WORLD_RANK = 1 ] || until [ -e go ]; do sleep 0.3; done; "$@"; true'
    command = mpirun("openmpi", 2, "sh", "-c", script, "sh", build("unseen.c"), "thirds")
    job = lab.start(command, "--kill-on-stall", "500ms")
    lab.until(lambda profile: profile.findings("stall") and profile.job["seconds"] > 3)
    (lab.folder / "go").touch()
    lab.until(lambda profile: profile.calls("Allreduce"))
    until(lambda: len(lab.processes("ranktap-agent")) == 1)
    stop(lab, job)
    assert [each["state"] for each in lab.json("jobs")] == ["finished", "detached"]


def test_a_measured_job_gets_no_step_of_ours(lab, slurm):
    task = f"sh -c '{build('unseen.c')} thirds | cat'"
    batch = slurm.sbatch(
        f"{RANKTAP} run --stall-after 2s -- srun --mpi=pmix {task}\n"
        "srun -n 1 -N 1 printenv SLURM_STEP_ID",
        "-N2",
    )
    lab.until(lambda profile: profile.job["seconds"] > 5, batch)
    (lab.folder / "stop").touch()
    slurm.drain()
    assert (len(lab.json("jobs")), slurm.output(batch).split()[-1]) == (1, "1")


def test_a_hang_that_is_only_observed_is_not_killed(lab):
    command = mpirun("openmpi", 3, "env", "-u", "LD_PRELOAD", build("unseen.c"), "busy")
    job = lab.start(command, "--kill-on-stall", "500ms")
    stall(lab, [1])
    lab.until(lambda profile: profile.job["seconds"] > 4)
    assert job.poll() is None
    job.terminate()
    assert job.result(None).stderr.count("has not loaded ranktap's library") == 1


def test_a_rank_without_the_library_joins_the_measured_ones(lab):
    program = [build("unseen.c"), "thirds"]
    job = lab.start(
        mpirun("openmpi", 1, *program, ":", "-n", 1, "env", "-u", "LD_PRELOAD", *program)
    )
    lab.until(lambda profile: profile.job["measured_ranks"] == profile.job["observed_ranks"] == 1)
    stop(lab, job)
    assert len(lab.json("jobs")) == 1
    assert [rank["is_observed"] for rank in ended(lab)["ranks"]] == [False, True]
    assert "only observed as zero" in " ".join(lab.ranktap("report", "--full").stdout.split())


@pytest.mark.parametrize("launcher", ["openmpi", "mpich", None])
def test_a_static_program_is_observed_with_one_notice(lab, launcher):
    program = build("own_mpi.c", None, "-static")
    job = lab.start(mpirun(launcher, 2, program) if launcher else [program])
    lab.until(lambda profile: profile.rows("callers", function="MPI_Barrier"))
    said = stop(lab, job).stderr
    assert said.count("own_mpi is linked statically, so it is only observed") == 1
    assert "no rank was measured" not in said
    assert ended(lab).job["observed_ranks"] == (2 if launcher else 1)


def test_an_unknown_mpi_is_observed_with_one_notice(lab):
    library = build("strange_mpi.c", None, "-DLIBRARY", "-shared", "-fPIC")
    job = lab.start(mpirun("openmpi", 2, build("strange_mpi.c", None, library), "stay"))
    lab.until(lambda profile: profile.job["observed_ranks"] == 2)
    said = stop(lab, job).stderr
    assert (said.count("not measured"), said.count("only observed")) == (1, 0)


def test_workers_without_mpi_are_one_job(lab):
    job = lab.start(["sh", "-c", workers(f"{build('own_mpi.c', None, '-DMPI_Barrier=Rest')}")])
    lab.until(lambda profile: profile.job["observed_ranks"] == 2)
    stop(lab, job)
    assert ended(lab).job["verdict"].startswith("2 processes, with no MPI calls seen")


def test_the_regions_of_workers_join_their_job_launch_by_launch(lab):
    (lab.folder / "train.py").write_text(WORKER)
    launch = workers("/usr/bin/python3 train.py")
    lab.run(["sh", "-c", f"{launch}; {launch}"])
    assert [visits(lab.profile(job["id"])) for job in lab.json("jobs")] == [[1, 2], [1, 2]]


def test_sruns_tasks_are_one_job(lab, slurm):
    (lab.folder / "train.py").write_text(WORKER)
    static = build("own_mpi.c", None, "-static")
    batch = slurm.sbatch(
        f"""{RANKTAP} run --name regions -- srun /usr/bin/python3 train.py
        {RANKTAP} run --name static --period 200ms -- srun {static}""",
        "-N2",
    )
    lab.until(lambda profile: profile.job["observed_ranks"] == 2, "static")
    (lab.folder / "stop").touch()
    slurm.drain()
    assert visits(lab.profile("regions")) == [1, 2], slurm.output(batch)
    assert [rank["node"] for rank in ended(lab, "static")["ranks"]] == ["n1", "n2"]


def test_a_hang_before_init_on_other_nodes(lab, cluster, mpi):
    command = [*cluster.launcher(mpi), "-n", 2, build("unseen.c", mpi), "never"]
    lab.start(command, "--stall-after", "1s")
    assert "Rank 1 on b has not come to MPI_Init" in stall(lab, [1])["text"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("LD_PRELOAD=libz.so.1 exec", "missing from its LD_PRELOAD"),
        ("LD_PRELOAD=libmpich.so.12:$LD_PRELOAD exec", "has MPI in front"),
        ("unset LD_PRELOAD ${!RANKTAP_*}; exec", "missing from its LD_PRELOAD"),
    ],
)
def test_a_script_that_spoils_the_preload_is_observed_and_told_why(lab, change, reason):
    rank = f"{change} {build('ring.c', 'mpich')}"
    job = lab.start(mpirun("mpich", 2, "bash", "-c", rank), "--stall-after", "10m")
    lab.until(lambda profile: profile.job["observed_ranks"] == 2)
    until(lambda: reason in job.log.with_suffix(".err").read_text())
    assert stop(lab, job).stderr.count("only observed") == 1
