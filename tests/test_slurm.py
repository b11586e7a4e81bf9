"""Batch jobs under a real Slurm."""

import os
import shlex
import signal

import pytest

from tests.harness.lab import RANKTAP, build, mpirun, until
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
    os.kill(lab.connection()["pid"], signal.SIGKILL)
    until(lambda: list(lab.home.glob("journals/*.journal")))
    (lab.folder / "stop").touch()
    slurm.drain()

    output = slurm.output(batch)
    assert "finished" in output
    assert lab.connection()["token"] not in output
    (laps,) = [int(line) for line in output.splitlines() if line.isdigit()]
    profile = lab.whole_profile(batch)
    assert ([rank["node"] for rank in profile["ranks"]], profile.peers()) == (
        ["n1", "n2"],
        ring_peers(2, laps),
    )
    assert not list(lab.home.glob("runs/*"))


def test_the_tree_sends_nothing_to_a_rank_that_is_still_starting(lab, slurm):
    del lab.env["SLURM_PMIX_FENCE"]
    lab.env["LD_PRELOAD"] = str(build("late_fence.c", None, "-shared", "-fPIC"))
    program = "/usr/bin/python3 -c 'from mpi4py import MPI; import time; time.sleep(2)'"
    batch = slurm.sbatch(f"{RUN} --reduce mpi -- srun --mpi=pmix {program}", "-N2")
    slurm.drain()
    job = lab.profile(batch).job
    assert (job["state"], job["measured_ranks"]) == ("finished", 2), slurm.output(batch)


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


@pytest.mark.parametrize("end", ["scancel", pytest.param("time limit", marks=pytest.mark.full)])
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


def ended(lab, slurm, batch):
    """The job's profile, from the journals that it left, and the status of `run`."""
    slurm.drain()
    profile = lab.profile(batch)
    assert profile.job["state"] == "aborted", slurm.output(batch)
    assert {rank["state"] for rank in profile["ranks"]} == {"died"}
    return profile, int(slurm.output(batch).split()[-1])


def test_a_stall_kill_is_recorded_though_slurm_kills_the_agents(lab, slurm, mpi):
    program = build("faults.c", mpi, link=True)
    batch = slurm.sbatch(
        f"{RUN} --kill-on-stall 2s -- srun {PMI[mpi]} {program} deadlock-receives; echo $?", "-N3"
    )
    profile, status = ended(lab, slurm, batch)
    assert (status, profile.calls("Barrier"), profile.findings("crash")) == (124, 31, [])
    assert profile.job["verdict"].startswith("Aborted while stuck: ranks 1-2")


def test_a_hang_is_still_told_when_its_journal_also_holds_the_ranks_deaths(lab, slurm):
    program = build("faults.c", "mpich", link=True)
    launcher = "mpirun.mpich -launcher fork -hosts localhost -n 3"
    batch = slurm.sbatch(
        f"{RUN} --kill-on-stall 2s -- {launcher} {program} deadlock-receives; echo $?", "-N1"
    )
    profile, status = ended(lab, slurm, batch)
    assert (status, "was not seen" in profile.job["verdict"]) == (124, False)
    assert profile.job["verdict"].startswith("Aborted while stuck: ranks 1-2")


def test_a_cancelled_step_blames_nobody_and_says_what_may_be_missing(lab, slurm):
    batch = slurm.sbatch(f"{RUN} -- srun --mpi=pmix {build('ending.c')} hang; echo $?", "-N2")
    lab.until(lambda profile: profile.calls("Barrier") == 120, batch)
    lab.call(["scancel", f"{batch}.0"])
    profile, status = ended(lab, slurm, batch)
    assert status > 128
    assert [row["ranks"] for row in profile.findings("crash")] == [[]]
    unseen = [rank for rank in profile["ranks"] if "unseen" in rank["ending"]]
    assert all("is missing" in rank["notices"][-1] for rank in unseen)
    assert ("may be missing" in profile.job["verdict"]) == bool(unseen)


def test_a_signal_to_run_saves_the_totals_before_srun_kills_the_step(lab, slurm):
    batch = slurm.sbatch(
        f"{RANKTAP} run --period 1h -- srun --mpi=pmix {build('ending.c')} hang &"
        "until [ -e hanging ]; do sleep 0.1; done; kill $!; wait $!; echo $?",
        "-N2",
    )
    profile, _ = ended(lab, slurm, batch)
    assert (profile.job["ending"], profile.calls("Barrier")) == (
        "its command was sent SIGTERM",
        120,
    )


def test_an_abort_saves_every_nodes_totals_first(lab, slurm, mpi):
    batch = slurm.sbatch(
        f"{RANKTAP} run --period 1h -- srun {PMI[mpi]} {build('ending.c', mpi)} abort; echo $?",
        "-N3",
        "-n6",
    )
    profile, _ = ended(lab, slurm, batch)
    # The others may not have come to their last barrier yet.
    assert {profile.calls("Barrier", rank=rank) for rank in range(6)} in ({50}, {50, 51})
    assert [row["ranks"] for row in profile.findings("crash")] == [[1]]


@pytest.mark.parametrize("has_collector", [False, True])
def test_the_exit_status_reaches_the_home_from_a_private_collector(lab, slurm, has_collector):
    command = (
        f"srun --mpi=pmix {build('ending.c')} well; touch done; until [ -e go ]; do sleep 0.1; done"
    )
    batch = slurm.sbatch(f"{RUN} -- sh -c '{command}; exit 3'", "-n2")
    until((lab.folder / "done").exists)
    if has_collector:
        lab.ranktap("serve")
    (lab.folder / "go").touch()
    slurm.drain()
    assert lab.profile(batch).job["labels"] == {"exit_status": "3"}


@pytest.mark.parametrize(
    "launcher", ["srun --mpi=pmix", "mpirun.openmpi --bind-to none --mca btl self,tcp"]
)
def test_a_suspended_job_is_shown_as_such_and_lives(lab, slurm, launcher):
    program = build("faults.c", link=True)
    batch = slurm.sbatch(
        f"{RUN} --kill-on-stall 10s -- {launcher} {program} stall-passing; echo $?", "-N2"
    )
    lab.until(lambda profile: profile.calls("Barrier") == 20, batch)
    lab.call(["scontrol", "suspend", batch])
    silent = lab.until(lambda profile: "last heard" in profile.job["verdict"], batch)
    assert (silent.job["state"], silent.job["suspended"], silent["findings"]) == (
        "running",
        True,
        [],
    )
    lab.call(["scontrol", "resume", batch])
    resumed_at = lab.until(lambda profile: not profile.job["suspended"], batch).job["seconds"]
    lab.until(lambda profile: profile.job["seconds"] > resumed_at + 1, batch)
    for name in ("go", "stop"):
        (lab.folder / name).touch()
    slurm.drain()
    assert slurm.output(batch).split()[-1] == "0"
    profile = lab.profile(batch)
    assert (profile.job["state"], profile.findings("crash", "stall")) == ("finished", [])
    assert all(rank["suspended_seconds"] > 8 for rank in profile["ranks"])


def test_no_task_epilog_waits_for_an_agent_that_is_stopped(lab, slurm):
    """Slurm runs a node's epilogs one after another, so their waits would add up."""
    epilog = f"strace -qq -A -o {lab.folder}/waits -e trace=poll,connect $SLURM_TASK_EPILOG"
    (lab.folder / "epilog").write_text(f"#!/bin/sh\nexec {epilog}\n")
    (lab.folder / "epilog").chmod(0o755)
    program = build("ring.c")
    batch = slurm.sbatch(
        f"{RUN} -- srun --mpi=pmix --task-epilog=$PWD/epilog {program}", "-N1", "-n4"
    )
    lab.until(lambda profile: profile.job["measured_ranks"] == 4, batch)
    os.kill(*lab.processes("ranktap-agent"), signal.SIGSTOP)
    (lab.folder / "stop").touch()
    slurm.drain()
    calls = (lab.folder / "waits").read_text()
    assert (calls.count("connect("), calls.count("poll(")) == (4, 0)


@pytest.mark.parametrize("export", ["NONE", "MINE,SLURM_CONF"])
def test_a_batch_script_that_exports_little_is_measured_and_exports_no_more(lab, slurm, export):
    lab.env["MINE"] = "mine"
    task = f"""sh -c 'echo "=$MINE$SECRET="; exec {build("ending.c", "mpich")} well'"""
    batch = slurm.sbatch(
        f"export SECRET=secret PYTHONPATH=/secret TEST_LAB={lab.folder}\n"
        f"{RUN} --home {lab.home} -- srun --mpi=pmi2 /bin/{task}",
        "-N2",
        f"--export={export}",
    )
    slurm.drain()
    assert slurm.output(batch).count("==" if export == "NONE" else "=mine=") == 2
    assert lab.profile(batch).calls("Barrier") == 102


def test_variables_that_srun_is_told_to_set_reach_the_ranks(lab, slurm):
    task = f"grep -q libz.so /proc/self/maps && echo $PYTHONPATH && exec {build('ending.c')} well"
    export = "--export=ALL,LD_PRELOAD=libz.so.1,PYTHONPATH=/mine"
    batch = slurm.sbatch(f"{RUN} -- srun --mpi=pmix {export} sh -c '{task}'", "-N2")
    slurm.drain()
    assert (slurm.output(batch).count("/mine\n"), lab.profile(batch).calls("Barrier")) == (2, 102)


def test_an_srun_in_a_script_that_withholds_the_library_is_named_at_once(lab, slurm):
    line = f"srun --export=NONE --mpi=pmi2 {build('ring.c', 'mpich')}; true"
    batch = slurm.sbatch(f"{RUN} -- sh -c '{line}'", "-N2")
    until(lambda: (lab.folder / f"{batch}.out").exists())
    until(lambda: "srun's --export keeps" in slurm.output(batch))
    assert lab.until(lambda it: it.job["observed_ranks"] == 2, batch).job["state"] == "running"


def test_the_shell_of_srun_pty_is_no_rank_but_what_it_launches_is(lab, slurm):
    program = build("ending.c", "mpich")
    (lab.folder / "typed").write_text(
        f"""[ $SLURM_PROCID = 0 ] || exit 0
        set -m  # As an interactive shell does.
        {RUN} --name typed -- {program} well 2>typed.err
        srun --overlap --mpi=pmi2 -n 2 {RUN} --name nested -- {program} well 2>nested.err
        true"""
    )
    lab.call(["script", "-qec", "srun --pty --mpi=pmix -n 2 bash typed", "/dev/null"])
    assert "more: `ranktap report" in (lab.folder / "typed.err").read_text()
    assert (lab.folder / "nested.err").read_text() == ""
    assert [lab.profile(name).job["measured_ranks"] for name in ("typed", "nested")] == [1, 2]


def test_open_mpi_5_in_an_allocation(lab, slurm):
    # Its daemons refuse to talk over the loopback.
    del lab.env["OMPI_MCA_oob_tcp_if_include"]
    script = "ip link add d0 up type veth; ip link set veth0 up; ip addr add 10.77.0.1/24 dev d0"
    lab.call(["sh", "-ec", script])
    line = shlex.join(
        map(str, mpirun("openmpi5", 2, "-N", 1, build("ending.c", "openmpi5"), "well"))
    )
    batch = slurm.sbatch(f"{RUN} -- {line}", "-N2")
    slurm.drain()
    assert lab.profile(batch).calls("Barrier") == 102, slurm.output(batch)
