"""All of a rank's time is accounted for: computing, MPI, files, sleep and waiting for a core."""

import json
import re

import pytest

from tests.harness.browser import flaws, table, texts, visit
from tests.harness.lab import build, mpirun, until
from tests.harness.unseen import ended, start_bare
from tests.harness.wire import Node, Wire

pytestmark = pytest.mark.alone

PARTS = ("compute", "mpi", "file", "gpu_wait", "sleep", "no_core")


def shares_of(profile, rank):
    """Other processes take a core now and then, so that time is shared out among the rest."""
    row = profile.row("account", rank=rank)
    seconds = {part: row[f"{part}_seconds"] for part in PARTS}
    assert sum(seconds.values()) == pytest.approx(profile.row("ranks", rank=rank)["seconds"])
    outside = seconds["compute"] + seconds["file"]
    for part in ("compute", "file"):
        seconds[part] *= 1 + row["no_core_seconds"] / max(outside, 1e-9)
    return {part: seconds[part] / sum(row[f"{it}_seconds"] for it in PARTS) for part in PARTS}


def measure(lab, way, *more, ranks=2, seconds=4):
    """The profile, and rank 0's own account of the way named."""
    command = mpirun("openmpi", ranks, lab.own(build("account.c")), way, seconds, *more)
    lines = lab.run(command).stdout.splitlines()
    return lab.profile(), next(float(it.split()[2]) for it in lines if it.startswith("0 "))


def costliest_file(profile, rank=0):
    return max(profile.rows("files", rank=rank), key=lambda row: row["seconds"])["path"]


@pytest.mark.parametrize("way", ["sync", "write", "read", "text"])
def test_files_are_timed_and_named(lab, way):
    profile, truth = measure(lab, way, ranks=1)
    assert shares_of(profile, 0)["file"] == pytest.approx(truth, abs=0.15)
    assert costliest_file(profile) == str(lab.folder / "data.0")


@pytest.mark.parametrize(("way", "has_perf"), [("pwrite", True), ("write", False)])
def test_the_same_for_a_plain_user_and_without_samples(user, way, has_perf):
    user.prefix += [] if has_perf else [user.own(build("without_perf.c", None))]
    profile, truth = measure(user, way, ranks=1)
    assert shares_of(profile, 0)["file"] == pytest.approx(truth, abs=0.15)
    assert costliest_file(profile) == str(user.folder / "data.0")
    assert has_perf or "account is coarse" in profile["ranks"][0]["notices"][0]


def test_fortran_records_are_file_time(lab):
    profile = lab.measure(mpirun("openmpi", 1, build("account.F90")))
    assert shares_of(profile, 0)["file"] > 0.8
    assert costliest_file(profile).endswith("records.txt")


def test_so_is_what_hdf5_does(lab):
    script = (
        "import h5py, numpy, time; from mpi4py import MPI\n"
        "data, end = numpy.random.rand(200_000), time.time() + 3\n"
        "with h5py.File('fields.h5', 'w') as file:\n"
        "  while time.time() < end: file.create_dataset(str(time.time()), data=data, compression=1)"
    )
    profile = lab.measure(mpirun("openmpi", 1, "/usr/bin/python3", "-c", script))
    assert shares_of(profile, 0)["file"] > 0.7
    assert costliest_file(profile).endswith("fields.h5")


def test_a_pipe_is_no_file(lab):
    profile, truth = measure(lab, "pipe", ranks=1, seconds=3)
    assert shares_of(profile, 0)["sleep"] == pytest.approx(truth, abs=0.08)
    assert (profile["files"], profile["findings"]) == ([], [])


def test_a_straggler_that_sleeps_is_said_to(lab):
    profile, truth = measure(lab, "sleep", seconds=6)
    assert shares_of(profile, 0)["sleep"] == pytest.approx(truth, abs=0.08)
    assert shares_of(profile, 1)["mpi"] == pytest.approx(truth, abs=0.08)
    (finding,) = profile.findings("straggler")
    # A pause of the whole machine looks like sleep in the other rank too.
    assert re.search(r": it (sleeps|slept) (for \d+% of the time|[\d.]+ times)", finding["text"])
    assert "a timer, a lock" in finding["advice"]


def test_one_rank_writes_while_the_rest_wait(lab, browser):
    profile, _ = measure(lab, "write", seconds=6)
    (finding,) = profile.findings("file_io")
    assert finding["ranks"] == [0]
    assert "writes while the rest wait, mostly in data.0" in finding["text"]
    assert profile.job["verdict"].startswith(("Slowed by files", "Unbalanced"))
    assert re.search("it (writes|wrote) files", profile.findings("straggler")[0]["text"])
    assert profile.row("ranks", rank=0)["process_written_bytes"] > 1e8
    assert profile.total("account_file_seconds", "series") == pytest.approx(
        profile.total("file_seconds", "account"), rel=0.1
    )
    report = lab.ranktap("report").stdout
    assert re.search(r"files +\d+% .* \d+% \[0\]", report.partition("ACCOUNT")[2])
    assert "data.0" in report.partition("FILES:")[2]
    assert re.search(r"Time, estimated: computing \d+%, MPI \d+%, files", lab.ranktap("top").stdout)

    browser.get(lab.json("status")["url"])
    visit(browser, "#/jobs/last")
    assert until(lambda: table(browser, "#file-times"))[0]["File"].endswith("data.0")
    assert re.search(r"Files [1-4]\d%", texts(browser, "#shares")[0].replace("\n", " "))
    assert flaws(browser) == []
    visit(browser, "#/jobs/last/ranks?vital=file_time_ns")
    until(lambda: "Files, by rank" in texts(browser, "#heat h2"))


@pytest.mark.parametrize(
    ("way", "words"),
    [("mpi-io", "All ranks wait on files, mostly in data.0"), ("small", "very many small")],
)
def test_the_other_kinds_of_costly_io(lab, way, words):
    profile, truth = measure(lab, way, "all")
    assert shares_of(profile, 0)["file"] == pytest.approx(truth, abs=0.15)
    assert words in profile.findings("file_io")[0]["text"]


def test_a_rank_whose_core_another_process_takes(lab):
    for _ in range(2):
        lab.spawn(["taskset", "-c", "0", "sh", "-c", "while :; do :; done"])
    script = (
        "import os, time; from mpi4py import MPI; c = MPI.COMM_WORLD\n"
        "os.sched_setaffinity(0, [c.rank]); end = time.time() + 6\n"
        "while c.bcast(time.time() < end): sum(range(2_000_000)); c.Barrier()"
    )
    profile = lab.measure(mpirun("openmpi", 2, "/usr/bin/python3", "-c", script))
    row = profile.row("account", rank=0)
    assert row["no_core_seconds"] > 1.3 * row["compute_seconds"]
    (finding,) = profile.findings("straggler")
    assert re.search("for a core .* with processes outside the job taking", finding["text"])


def test_attach_has_the_account_too(lab):
    job = start_bare(lab, mpirun("openmpi", 1, build("account.c"), "sync", 5))
    lab.ranktap("attach", job.pid)
    truth = float(job.result().stdout.split()[2])
    profile = ended(lab)
    assert shares_of(profile, 0)["file"] == pytest.approx(truth, abs=0.15)
    assert costliest_file(profile).endswith("data.0")


def test_time_in_the_kernel_is_in_the_samples(lab, user):
    for each, wanted in ((lab, ["load_input", "read"]), (user, ["(in the kernel)"])):
        command = mpirun("openmpi", 1, each.own(build("account.c")), "read", 3)
        rows = each.measure(command, "--sample")["samples"]
        found = sum(
            row["estimated_seconds"]
            for row in rows
            if row["frames"][-len(wanted) :] == wanted or row["frames"] == ["(in the kernel)"]
        )
        assert found / sum(row["estimated_seconds"] for row in rows) == pytest.approx(0.5, abs=0.15)


def test_the_context_is_from_a_list_and_compare_leads_with_what_differs(lab):
    lab.env.update(LOADEDMODULES="gcc/12:mpi/4", OMPI_MCA_secret_key="hush", MY_TOKEN="hush")
    for name, way, threads in (("a", "compute", "1"), ("b", "sleep", "3")):
        lab.env["OMP_NUM_THREADS"] = threads
        lab.run(mpirun("openmpi", 1, build("account.c"), way, 1), "--name", name)
    context = lab.profile().job["context"]
    assert context.items() >= {"OMP_NUM_THREADS": "3", "modules": "gcc/12 mpi/4"}.items()
    assert all(context[key] for key in ("cpu_model", "kernel", "cores_per_rank"))
    assert "hush" not in json.dumps(context)
    assert "OMP_NUM_THREADS=3" in lab.ranktap("report").stdout
    differences, _, rest = lab.ranktap("compare", "a", "b").stdout.partition("B takes")
    assert re.search(r"OMP_NUM_THREADS +1 +3", differences)
    assert "kernel" not in differences
    assert re.search(r"asleep .* \+\d+ ms", rest)


def test_least_and_most_say_which_ranks_they_leave_out(lab):
    lab.ranktap("serve")
    spent = {"time_ns": 10**9, "mpi_time_ns": 10**8}
    for rank, totals in enumerate([spent | {"compute_time_ns": 9 * 10**8}, spent]):
        node = Node(Wire(lab.connection()), "aaaaaaaaaaaa", rank, ranks=2)
        ended = {"rank": rank, "state": "FINISHED", "totals": totals}
        node.send(0, snapshots=[{"revision": 1, "rank": ended}])
        node.close()
    assert "Least and most leave out 1 rank," in lab.ranktap("report", "--full").stdout
