"""Planted faults, each of which must blame exactly the right ranks."""

import os
import signal
import time

import pytest

from tests.harness.lab import OWN_NODE, RANKTAP, TOP, build, mpirun, until

HANGS = ("stall", "deadlock", "mismatch")
LINES = (TOP / "tests/programs/faults.c").read_text().splitlines()
RECEIVE, STALLED, GATHER, FREE = (
    "faults.c:" + str(next(n for n, line in enumerate(LINES, 1) if line.endswith(mark)))
    for mark in ("// receive", "// stalled", "// gather", "// free")
)


def faulty(way, mpi="openmpi", ranks=3, *before):
    return mpirun(mpi, ranks, *before, build("faults.c", mpi, link=True), way)


def open_findings(profile, *kinds):
    return [
        row for row in profile["findings"] if row["kind"] in kinds and row["ended_seconds"] is None
    ]


def found(lab, kind, blamed, phrase=""):
    """The finding, once it blames just these. Ranks cross a threshold one by one."""

    def matching(profile):
        return [
            row
            for row in open_findings(profile, kind)
            if row["ranks"] == blamed and phrase in row["text"]
        ]

    return matching(lab.until(matching))[0]


@pytest.mark.parametrize("mpi", ["openmpi", pytest.param("mpich", marks=pytest.mark.full)])
@pytest.mark.parametrize(
    ("way", "ranks", "blamed", "phrase"),
    [
        ("stall-spinning", 3, [1], "has been computing in step/solve for"),
        ("stall-sleeping", 3, [1], f"ranks 0,2 wait for it in MPI_Allreduce at {STALLED}"),
        ("stall-stopped", 3, [1], "has been stopped"),
        ("stall-chain", 4, [1], "sleeping in pause"),
        ("stall-send", 2, [1], "in MPI_Send"),
        ("stall-halo", 5, [1], "ranks 0,2-4 wait for it in MPI_Waitall"),
        ("stall-test", 2, [1], "in MPI_Test"),
        ("stall-napping", 2, [1], "in MPI_Test"),
        ("stall-probe", 2, [1], "in MPI_Iprobe"),
        ("stall-ibarrier", 3, [1], "in MPI_Wait"),
        ("stall-persistent", 2, [1], "in MPI_Wait"),
        ("stall-split", 4, [1], "rank 3 waits for it"),
        ("stall-inter", 4, [1], "in MPI_Allreduce"),
        ("stall-fence", 2, [1], "in MPI_Win_fence"),
        ("stall-exposed", 2, [1], "in MPI_Win_test"),
        ("stall-logging", 2, [1], "sleeping in pause"),
        ("stall-printing", 2, [1], "sleeping"),
        ("stall-crowded", 3, [1], "in MPI_Allreduce"),
        ("stall-finalize", 3, [1], "in MPI_Finalize"),
        (
            "deadlock-receives",
            3,
            [1, 2],
            f"rank 1 waits to receive from 2 (tag 5) in MPI_Recv at {RECEIVE}",
        ),
        ("deadlock-sends", 3, [1, 2], "to send to 1"),
        ("deadlock-tags", 3, [1, 2], "(tag 8)"),
        ("deadlock-ring", 4, [1, 2, 3], "for each other"),
        ("deadlock-reversed", 4, [1, 2], "rank 1 waits to receive from 2"),
        ("deadlock-polls", 3, [1, 2], "in MPI_Test"),
        ("deadlock-leaky", 3, [1, 2], "rank 1 waits to receive from 2 (tag 77)"),
        ("deadlock-self", 2, [1], "for itself"),
        ("deadlock-barrier", 3, [1, 2], "rank 2 waits in MPI_Barrier"),
        ("deadlock-wildcard", 3, [1], "from any"),
        ("mismatch-bcast", 3, [1], "Rank 1 is in MPI_Bcast"),
        ("mismatch-root", 3, [1], f"Rank 1 called MPI_Gather at {GATHER}"),
        ("mismatch-freed", 3, [1], f"Rank 1 called MPI_Comm_free at {FREE}"),
        ("mismatch-crowded", 3, [1], "Rank 1 is in MPI_Allreduce"),
        ("mismatch-write", 3, [1], "wait for it in MPI_File_write_at_all"),
        ("mismatch-communicator", 3, [1], "another communicator"),
        ("mismatch-left", 3, [1], "Rank 1 is in MPI_Finalize"),
        ("mismatch-extra", 3, [1], "Rank 1 is in MPI_Barrier"),
        ("mismatch-unsent", 3, [1], "while rank 0 is in MPI_Recv"),
    ],
)
def test_a_hang(lab, mpi, way, ranks, blamed, phrase):
    lab.start(faulty(way, mpi, ranks), "--stall-after", "500ms")
    finding = found(lab, way.split("-")[0], blamed, phrase)
    lab.until(
        lambda profile: [row["id"] for row in open_findings(profile, *HANGS)] == [finding["id"]]
    )
    assert lab.profile().job["verdict"].startswith("Stuck: ")


def test_a_send_that_ucx_completes_at_once_is_no_wait(lab):
    lab.env.update(
        OMPI_MCA_pml="ucx",
        OMPI_MCA_pml_ucx_tls="any",
        OMPI_MCA_pml_ucx_devices="any",
        UCX_TLS="posix,self",
    )
    lab.start(faulty("stall-eager"), "--stall-after", "500ms")
    found(lab, "stall", [1], "in MPI_Waitall")
    profile = lab.until(lambda profile: profile.job["seconds"] > 2)
    assert [row["ranks"] for row in open_findings(profile, *HANGS)] == [[1]]


def test_a_one_sided_call_waits_for_its_target(lab):
    lab.env["OMPI_MCA_osc"] = "pt2pt"  # In shared memory the target need not help.
    lab.start(faulty("stall-target"), "--stall-after", "500ms")
    found(lab, "stall", [1], "on the window of rank 1")


def test_who_waited_for_whom_outlives_the_kill(lab):
    lab.run(faulty("mismatch-freed"), "--kill-on-stall", "1s", "-o", "job.ranktap", status=124)
    for job in ("last", "job.ranktap"):
        profile = lab.profile(job)
        finding = profile.row("findings", kind="mismatch")
        assert "ranks 0,2 wait for rank 1" in finding["evidence"]
        groups = [
            (row["ranks"], row["is_blamed"], row["function"], row["waits_for"])
            for row in profile["waits"]
            if row["finding"] == finding["id"]
        ]
        assert groups == [("1", True, "MPI_Finalize", []), ("0,2", False, "MPI_Barrier", [0])]


def test_a_hang_stays_one_finding_across_an_outage(lab):
    lab.start(faulty("deadlock-ring", "openmpi", 4, *OWN_NODE), "--stall-after", "500ms")
    before = found(lab, "deadlock", [1, 2, 3])
    lab.ranktap("stop")
    time.sleep(4)  # Longer than a node's last word is trusted.
    lab.ranktap("serve")
    profile = lab.until(lambda it: it.row("findings", id=before["id"])["cost_seconds"] > 7)
    assert [row["id"] for row in profile["findings"] if row["kind"] in (*HANGS, "crash")] == [
        before["id"]
    ]


def test_a_hang_across_nodes_is_told_on_stderr_and_in_the_report(lab):
    job = lab.start(
        faulty("deadlock-ring", "openmpi", 4, *OWN_NODE), "--stall-after", "500ms", "--quiet"
    )
    found(lab, "deadlock", [1, 2, 3])
    until(lambda: "ranktap: deadlock: Ranks 1-3" in job.log.with_suffix(".err").read_text())
    report = lab.ranktap("report").stdout
    assert "rank 0: waiting in MPI_Barrier" in report
    assert "Try: Check that peers" in report
    assert max(map(len, report.splitlines())) <= 100


def test_the_verdict_tells_of_a_standstill_before_it_is_a_finding(lab):
    lab.start(faulty("deadlock-receives"), "--stall-after", "20s")
    profile = lab.until(lambda profile: profile.job["verdict"].startswith("No rank has begun"))
    assert not open_findings(profile, *HANGS)


def test_a_stall_that_ends_is_closed_and_stays(lab):
    job = lab.start(faulty("stall-passing"), "--stall-after", "500ms")
    stall = found(lab, "stall", [1])
    (lab.folder / "go").touch()
    lab.until(lambda profile: profile.row("findings", id=stall["id"])["ended_seconds"])
    (lab.folder / "stop").touch()
    assert job.result().stderr.count("ranktap: stall") == 1
    stall = lab.profile().row("findings", id=stall["id"])
    assert stall["ended_seconds"] >= stall["began_seconds"] + 0.5


@pytest.mark.alone  # The rank must be found and judged within its second of sleep.
def test_waiting_for_a_rank_without_the_library_is_an_estimate_and_kills_nothing(lab):
    program = build("ending.c")
    command = mpirun(
        "openmpi", 1, program, "well", ":", "-n", 1, "env", "-u", "LD_PRELOAD", program, "hang"
    )
    job = lab.start(command, "--kill-on-stall", "300ms")
    found(lab, "stall", [1], "As estimated from outside")
    lab.until(lambda profile: profile.job["seconds"] > 3)
    assert job.poll() is None


@pytest.mark.parametrize(
    ("way", "phrase"),
    [
        ("segv", "in solve"),
        ("kill", "in solve"),
        ("abort", "code 7, in MPI_Abort at faults.c"),
        ("exit", "before MPI_Finalize"),
    ],
)
@pytest.mark.alone
def test_a_crash(lab, mpi, way, phrase):
    # Launchers kill the others by SIGKILL too, within a millisecond, which a busy machine can hide.
    before = ["sh", "-c", '"$0" "$@" || { sleep 1; exit 9; }'] if way == "kill" else []
    lab.run(faulty(f"crash-{way}", mpi, 3, *before), status=None)
    lab.until(lambda profile: all(rank["state"] == "died" for rank in profile["ranks"]))
    found(lab, "crash", [1], phrase)


def test_a_node_that_falls_silent(lab):
    lab.start(faulty("even", "openmpi", 2, *OWN_NODE), "--reduce", "node")
    lab.until(lambda profile: len(profile["ranks"]) == 2)
    os.kill(lab.agent_of("n1"), signal.SIGKILL)
    found(lab, "crash", [1], "from n1")


@pytest.mark.parametrize(
    ("way", "ranks", "kind", "blamed", "phrase"),
    [
        ("straggler", 3, "straggler", [1], "holds the others up in work"),
        ("imbalance", 6, "imbalance", [4, 5], "no outlier"),
        ("turns", 2, "imbalance", [0, 1], "take turns"),
        ("slowdown", 2, "slowdown", [], "mostly in work"),
        ("leak", 2, "memory", [1], "will reach the limit"),
        ("chatter", 1, "small_messages", [], "MPI_Isend"),
    ],
)
@pytest.mark.alone
def test_slowness(lab, way, ranks, kind, blamed, phrase):
    lab.start(faulty(way, "openmpi", ranks))
    assert found(lab, kind, blamed, phrase)["cost_seconds"] >= 1


@pytest.mark.alone
def test_ranks_bound_to_one_core(lab):
    core = min(os.sched_getaffinity(0))
    lab.start(faulty("busy", "openmpi", 2, "taskset", "-c", core))
    found(lab, "binding", [0, 1], f"2 ranks share core {core}")


def test_a_batch_job_that_will_not_finish_says_so_in_its_log(lab, slurm):
    program = build("faults.c", link=True)
    batch = slurm.sbatch(
        f"{RANKTAP} run --period 200ms -- srun --mpi=pmix {program} endless", "-n2", "--time=10"
    )
    until(lambda: list(lab.home.glob("journals/*")))
    until(lambda: "ranktap: time_limit: At this rate" in slurm.output(batch))
    (lab.folder / "stop").touch()
    slurm.drain()
