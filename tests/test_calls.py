"""Every MPI call, counted exactly."""

import re
import shutil
from pathlib import Path

import pytest

from tests.harness.expectations import check_expectations
from tests.harness.lab import MELT, TOP, build, mpirun
from tests.harness.random_program import random_program


def measure(lab, mpi, ranks, *words):
    profile = lab.measure(mpirun(mpi, ranks, *words))
    check_expectations(lab, profile)
    return profile


def test_collectives(lab, mpi):
    profile = measure(lab, mpi, 3, build("collectives.c", mpi))
    assert profile.total("sent_messages") == profile.total("received_messages") == 1


@pytest.mark.parametrize(
    ("way", "messages"),
    [
        ("modes", 14),
        ("nothing", 0),
        ("persistent", 10),
        ("polls", 7),
        ("large", 5001),
        ("threads", 2001),
        ("callbacks", 1),
        ("restarted", 3),
    ],
)
def test_messages(lab, mpi, way, messages):
    profile = measure(lab, mpi, 2, build("messages.c", mpi), way)
    assert profile.total("sent_messages") == profile.total("received_messages") == messages
    for rank in profile["ranks"]:
        assert rank["mpi_seconds"] <= rank["seconds"]
        # How long a rank has to poll is up to chance.
        assert all(notice.startswith("Polls in tight loops") for notice in rank["notices"])


def test_what_mpi_4_added(lab):
    profile = measure(lab, "mpich", 2, build("messages.c", "mpich"), "mpi4")
    assert profile.total("sent_messages") == profile.total("received_messages") == 9


def test_one_sided_calls(lab, mpi):
    profile = measure(lab, mpi, 2, build("messages.c", mpi), "one-sided")
    assert [(row["rank"], row["target"]) for row in profile["targets"]] == [(0, 1), (1, 0)]
    for field in ("sent_bytes", "received_bytes", "sent_messages", "received_messages"):
        assert profile.total(field, "targets", rank=0) == profile.total(field, rank=0) > 0


@pytest.mark.parametrize(
    ("mpi", "layer"), [("openmpi", "ompio"), ("openmpi", "romio321"), ("mpich", "")]
)
def test_files_stand_apart_and_none_of_the_librarys_own_calls_appear(lab, mpi, layer):
    lab.env["OMPI_MCA_io"] = layer
    profile = measure(lab, mpi, 2, build("messages.c", mpi), "files")
    rank = profile.row("ranks", rank=0)
    in_files = sum(
        row["seconds"] for row in profile.rows("calls", rank=0) if "File" in row["function"]
    )
    assert (rank["written_bytes"], rank["read_bytes"], rank["sent_bytes"]) == (1030, 130, 0)
    assert rank["io_seconds"] == pytest.approx(in_files)
    assert rank["mpi_seconds"] == pytest.approx(profile.total("seconds", rank=0) - in_files)
    assert "FILE I/O" in lab.ranktap("report").stdout


def test_pcontrol_switches_counting_off_and_on(lab, mpi):
    measure(lab, mpi, 2, build("messages.c", mpi), "paused")
    assert "MPI_Pcontrol(0) was called" in lab.ranktap("report").stdout


def test_errors_reach_the_program_unchanged_and_add_no_bytes(lab, mpi):
    command = mpirun(mpi, 2, build("errors.c", mpi))
    bare = lab.call(command).stdout
    assert "bad rank: 0" not in bare
    assert lab.run(command).stdout == bare
    profile = lab.profile()
    assert (profile.calls("Send", rank=1), profile.total("sent_bytes", rank=1)) == (2, 0)
    assert profile.total("received_bytes", rank=1) == 16
    # A call that was left by a jump does not run on for good.
    assert (
        profile.total("seconds", function="MPI_Ssend", rank=1)
        <= profile.row("ranks", rank=1)["seconds"] - 0.5
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_random_program(lab, mpi, seed):
    source = lab.folder / f"random{seed}.c"
    source.write_text(random_program(seed))
    measure(lab, mpi, 3, build(source, mpi, f"-I{TOP}/tests/programs", "-O0", "-w"))


@pytest.mark.parametrize("name", ["lammps", "hpcc", "scalapack"])
def test_peers_equal_open_mpis_own_count(lab, name):
    # Open MPI counts the messages of its linear all-to-alls as the program's, so others are chosen.
    for setting, value in {
        "pml_monitoring_enable": "2",
        "pml_monitoring_enable_output": "3",
        "pml_monitoring_filename": "monitored",
        "coll_tuned_use_dynamic_rules": "1",
        "coll_tuned_alltoall_algorithm": "2",
        "coll_tuned_alltoallv_algorithm": "2",
    }.items():
        lab.env[f"OMPI_MCA_{setting}"] = value
    if name == "lammps":
        assert "Total wall time" in lab.run(mpirun("openmpi", 2, *MELT)).stdout
    elif name == "hpcc":
        example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
        (lab.folder / "hpccinf.txt").write_text(re.sub(r"\d+( +Ps)", r"1\1", example))
        lab.run(mpirun("openmpi", 2, "hpcc"))
        assert "Success=1" in (lab.folder / "hpccoutf.txt").read_text()
    else:
        (tests,) = Path("/usr/lib").glob("*/scalapack/openmpi-tests")
        shutil.copy(tests / "QR.dat", lab.folder)
        assert re.search(
            r"\b0 tests completed and failed", lab.run(mpirun("openmpi", 4, tests / "xdqr")).stdout
        )

    lines = "".join(path.read_text() for path in lab.folder.glob("monitored.*.prof"))
    found = re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t([1-9]\d*) msgs", lines, re.MULTILINE)
    assert found
    assert lab.profile().peers() == {
        (int(rank), int(peer)): (int(count), int(size)) for rank, peer, size, count in found
    }
