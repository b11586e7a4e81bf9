"""Healthy runs, which must not be called broken; and what `run` does about those that are."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.harness.lab import MELT, RANKTAP, TOP, build, mpirun, until, write_hpcc_input

GRAVE = {"deadlock", "mismatch", "crash"}
# The least and the greatest time of any rank.
LAMMPS_TIMERS = r"^(?:Pair|Neigh) *\|([^|]+)\|[^|]+\|([^|]+)\|"


def faulty(way, mpi="openmpi", ranks=3):
    return mpirun(mpi, ranks, build("faults.c", mpi, link=True), way)


def kinds_found(lab, command):
    """With a limit far below any real one, and a kill above the longest serial phase."""
    lab.run(command, "--stall-after", "500ms", "--kill-on-stall", "30s")
    profile = lab.profile()
    assert profile.job["state"] == "finished"
    return {row["kind"] for row in profile["findings"]}


@pytest.mark.parametrize(
    ("way", "ranks", "may_stall", "shown"),
    [
        ("checkpoint", 3, False, "long_phase"),
        ("long-phase", 3, False, "long_phase"),
        ("master", 3, True, "stall"),
        ("pair", 3, False, None),
        ("uncounted", 3, False, None),
        ("threads", 2, True, None),
    ],
)
@pytest.mark.alone
def test_a_healthy_habit(lab, mpi, way, ranks, may_stall, shown):
    (lab.folder / "stop").touch()
    kinds = kinds_found(lab, faulty(way, mpi, ranks))
    assert not kinds & (GRAVE if may_stall else GRAVE | {"stall"})
    assert shown is None or shown in kinds


@pytest.mark.parametrize("name", ["lammps", "hpcc", "scalapack"])
@pytest.mark.alone
def test_a_real_program(lab, name):
    """If ScaLAPACK hangs in pdlacon, see the gap in the wrappers' frames, in wrappers.cc."""
    if name == "hpcc":
        write_hpcc_input(lab)
    (tests,) = Path("/usr/lib").glob("*/scalapack/openmpi-tests")
    shutil.copy(tests / "LU.dat", lab.folder)
    ranks, *words = {"lammps": [2, *MELT], "hpcc": [2, "hpcc"], "scalapack": [4, tests / "xdlu"]}[
        name
    ]
    assert not kinds_found(lab, mpirun("openmpi", ranks, *words)) & GRAVE


@pytest.mark.alone
def test_the_demos_imbalance_agrees_with_lammps_own_table(lab):
    result = lab.run(
        mpirun(
            "openmpi",
            2,
            "lmp",
            "-log",
            "none",
            "-var",
            "steps",
            1000,
            "-in",
            TOP / "examples/half-empty-box.lammps",
        )
    )
    heavy, light = (
        sum(float(row[column]) for row in re.findall(LAMMPS_TIMERS, result.stdout, re.MULTILINE))
        for column in (1, 0)
    )
    profile = lab.profile()
    straggler = profile.row("findings", kind="straggler")
    assert straggler["ranks"] == [0]
    assert "+0x" not in straggler["text"]
    assert any("the code before MPI_" in line for line in straggler["evidence"])
    # LAMMPS's timers lie within the time outside MPI, which lies within the run.
    useful = [rank["seconds"] - rank["mpi_seconds"] for rank in profile["ranks"]]
    assert heavy <= useful[0] and light <= useful[1]
    assert 1 <= straggler["cost_seconds"] <= useful[0] / 2


def test_waiting_in_finalize_is_not_useful_time(lab):
    script = "import time; from mpi4py import MPI; time.sleep(MPI.COMM_WORLD.rank)"
    profile = lab.measure(mpirun("openmpi", 2, "/usr/bin/python3", "-c", script))
    useful = [
        rank["seconds"] - profile.total("seconds", rank=rank["rank"]) for rank in profile["ranks"]
    ]
    waited = [profile.total("seconds", rank=rank, function="MPI_Finalize") for rank in (0, 1)]
    assert waited[0] > waited[1] and useful[1] >= 1
    assert profile.row("efficiencies", region="")["imbalance_seconds"] == pytest.approx(
        abs(useful[1] - useful[0]) / 2, abs=1e-6
    )
    assert "EFFICIENCY" in lab.ranktap("report").stdout


def test_a_command_gets_each_finding_once_and_a_stuck_job_is_ended(lab, mpi):
    script = ["sh", "-c", '"$@"; echo not reached', "-", *faulty("stall-stopped", mpi)]
    flags = [
        "--stall-after",
        "500ms",
        "--kill-on-stall",
        "2s",
        "--on-finding",
        "cat >>findings; echo sent",
    ]
    result = lab.run(script, *flags, status=124)
    assert "sent" not in result.stdout
    assert "not reached" not in result.stdout
    assert "as --kill-on-stall asks" in result.stderr
    told = [json.loads(line) for line in (lab.folder / "findings").read_text().splitlines()]
    assert [(row["ranks"], row["job"]["name"]) for row in told if row["kind"] == "stall"] == [
        ([1], "faults")
    ]
    assert len({row["id"] for row in told}) == len(told)

    profile = lab.until(lambda profile: all(rank["state"] == "died" for rank in profile["ranks"]))
    assert (profile.calls("Barrier"), profile.findings("crash")) == (30, [])
    assert profile.row("findings", kind="stall")["ended_seconds"] is None
    assert profile.job["verdict"].startswith("Aborted while stuck: rank 1")

    lab.ranktap("stop")
    until(lambda: not lab.processes())


def test_a_command_that_fails_is_reported_and_changes_no_status(lab):
    result = lab.run(faulty("crash-abort"), "--on-finding", "exit 3", status=7)
    assert "--on-finding: the command failed with status 3" in result.stderr


def test_behind_a_launcher_it_says_that_it_cannot_act(lab):
    result = lab.call(
        mpirun(
            "openmpi", 2, RANKTAP, "run", "--kill-on-stall", "10m", "--", build("ending.c"), "well"
        )
    )
    assert result.stderr.count("cannot work behind a launcher") == 1
