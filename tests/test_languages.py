"""Fortran and Python, from the same installation."""

from pathlib import Path

import pytest

from tests.harness.lab import TOP, build, mpirun

LENIENT = ("-w", "-fallow-argument-mismatch")


@pytest.mark.parametrize("binding", ["INCLUDE_FILE", "MODULE", "F08"])
def test_fortran_counts_as_its_c_twin(lab, mpi, binding):
    profile = lab.measure(mpirun(mpi, 3, build("bindings.F90", mpi, f"-D{binding}", *LENIENT)))
    moved = {
        row["function"][4:]: (
            row["calls"],
            row["sent_bytes"] + row["written_bytes"],
            row["received_bytes"],
        )
        for row in profile.rows("calls", rank=1)
    }
    assert moved == {
        **dict.fromkeys(
            [
                "Init",
                "Comm_dup",
                "Comm_set_name",
                "Waitall",
                "File_open",
                "File_close",
                "Comm_free",
                "Finalize",
            ],
            (1, 0, 0),
        ),
        "Allreduce": (1, 4, 4),
        "Alltoall": (10, 240, 240),
        "Irecv": (1, 0, 40),
        "File_write_all": (1, 20, 0),
    }
    assert profile.peers() == {(0, 1): (1, 40)}
    assert profile.row("communicators", rank=1, name="mine")["calls"] == 10
    assert {Path(site["file"]).name for site in profile["sites"]} == {"bindings.F90"}
    assert profile.row("sites", rank=0, function="MPI_Allreduce")["symbol"] == "sum_in_place"
    assert (lab.folder / "a file").exists()


def test_mpi4py_and_then_a_fortran_library(lab):
    library = build(
        "bindings.F90", "openmpi", "-DLIBRARY", "-DMODULE", "-shared", "-fPIC", *LENIENT
    )
    script = f"""
import ctypes
from mpi4py import MPI
world = MPI.COMM_WORLD
total = ctypes.c_int(world.rank + 1)
ctypes.CDLL("{library}").sum_in_place(ctypes.byref(total))
assert total.value == 3
world.Sendrecv(bytearray(10), 1 - world.rank, recvbuf=bytearray(99))
world.send("text", 1) if world.rank == 0 else world.recv()
"""
    profile = lab.measure(mpirun("openmpi", 2, "/usr/bin/python3", "-c", script))
    assert (profile.calls("Allreduce"), profile.calls("Sendrecv"), profile.calls("Send")) == (
        2,
        2,
        1,
    )
    assert profile.total("sent_bytes", "calls") == profile.total("received_bytes") > 28
    assert profile.job["state"] == "finished"


def test_an_mpi_that_is_opened_privately_at_run_time(lab, mpi):
    """As Python opens mpi4py, which Debian builds for Open MPI alone."""
    module = build(TOP / "tests/programs/ending.c", mpi, "-shared", "-fPIC")
    script = (
        f"import ctypes as c; module = c.CDLL('{module}', c.RTLD_LOCAL);"
        "module.main(2, (c.c_char_p * 3)(b'x', b'well', None))"
    )
    assert lab.measure(mpirun(mpi, 2, "/usr/bin/python3", "-c", script)).calls("Barrier") == 102
