"""The MPIs that clusters run today, all with one build."""

import shutil

import pytest

from tests.harness.current_mpis import CURRENT
from tests.harness.expectations import check_expectations
from tests.harness.lab import build, mpirun
from tests.harness.profile import ring_peers

each_mpi = pytest.mark.parametrize("mpi", CURRENT)
WITH_SESSIONS = ["mpich", "openmpi5", "mpich5", "mpich5-abi"]


@each_mpi
def test_a_ring_is_counted_exactly(lab, mpi):
    job = lab.start(mpirun(mpi, 2, build("ring.c", mpi, "-DREDUCE_OVER", link=True)))
    lab.until(lambda profile: profile.calls("Recv"))
    laps = lab.finish(job)
    profile = lab.profile()
    assert profile.job["mpi_library"].startswith(CURRENT[mpi].version)
    assert (profile.job["state"], profile.peers()) == ("finished", ring_peers(2, laps))
    assert profile.total("received_bytes", function="MPI_Recv") == 2 * laps * 256


def hang(lab, mpi, fault):
    lab.start(mpirun(mpi, 3, build("faults.c", mpi, link=True), fault), "--stall-after", "1s")
    profile = lab.until(lambda profile: profile["findings"])
    return [(row["kind"], row["ranks"]) for row in profile["findings"]]


@each_mpi
def test_a_deadlock_names_its_ranks(lab, mpi):
    assert hang(lab, mpi, "deadlock-tags") == [("deadlock", [1, 2])]


def test_under_the_standard_abi_a_send_that_is_complete_at_once_is_no_wait(lab):
    assert hang(lab, "mpich5-abi", "stall-eager") == [("stall", [1])]


@each_mpi
def test_a_python_job(lab, mpi):
    python = CURRENT[mpi].home / "bin/python"
    script = "from mpi4py import MPI\nfor _ in range(51): MPI.COMM_WORLD.Barrier()"
    if mpi == "mvapich" or CURRENT[mpi].abi == "standard":  # No mpi4py is built for them.
        python = "/usr/bin/python3"
        script = (
            f"import ctypes as c; module = c.CDLL('{build('ending.c', mpi, '-shared', '-fPIC')}');"
            "module.main(2, (c.c_char_p * 3)(b'x', b'well', None))"
        )
    profile = lab.measure(mpirun(mpi, 2, python, "-c", script))
    assert (profile.job["state"], profile.calls("Barrier")) == ("finished", 102)


@pytest.mark.parametrize("mpi", ["openmpi5", "mpich5-abi"])
def test_what_mpi_4_added_is_counted_whatever_version_the_library_reports(lab, mpi):
    check_expectations(lab, lab.measure(mpirun(mpi, 2, build("messages.c", mpi), "mpi4")))


@pytest.mark.full
@each_mpi
@pytest.mark.parametrize(
    "way",
    [
        "collectives",
        "modes",
        "nothing",
        "persistent",
        "polls",
        "large",
        "threads",
        "paused",
        "one-sided",
        "files",
        "callbacks",
        "mpi4",
        "restarted",
    ],
)
def test_the_whole_table_of_calls(lab, mpi, way):
    if way == "collectives":
        command = mpirun(mpi, 3, build("collectives.c", mpi))
    else:
        command = mpirun(mpi, 2, build("messages.c", mpi), way)
    check_expectations(lab, lab.measure(command))


@pytest.mark.full
@pytest.mark.parametrize("mpi", ["openmpi5", "mpich5", "intel", "mvapich"])
def test_fortran_by_its_include_file(lab, mpi):
    """Their modules were made by another compiler."""
    program = build("bindings.F90", mpi, "-DINCLUDE_FILE", "-w", "-fallow-argument-mismatch")
    profile = lab.measure(mpirun(mpi, 3, program))
    assert (profile.calls("Alltoall"), profile.peers()) == (30, {(0, 1): (1, 40)})
    assert profile.row("sites", rank=0, function="MPI_Allreduce")["symbol"] == "sum_in_place"


@pytest.mark.full
def test_intels_own_benchmark(lab):
    benchmark = CURRENT["intel"].home / "bin/IMB-MPI1"
    result = lab.run(mpirun("intel", 2, benchmark, "PingPong", "-msglog", "3:4", "-iter", 100))
    assert "All processes entering MPI_Finalize" in result.stdout
    profile = lab.profile()
    assert profile.peers()[0, 1] == profile.peers()[1, 0]
    assert profile.total("sent_messages") == profile.total("received_messages") >= 600


@pytest.mark.parametrize(
    ("mpi", "flags"),
    [
        ("openmpi", ["-x", "LD_PRELOAD=libmpi.so.40"]),
        ("openmpi5", ["-x", "LD_PRELOAD=libz.so.1"]),
        ("mpich", ["-genv", "LD_PRELOAD", "libz.so.1 libmpich.so.12"]),
        ("intel", ["-genv", "LD_PRELOAD", "./own.so"]),
    ],
)
def test_the_users_own_preload_by_a_flag(lab, mpi, flags):
    shutil.copy(build("plugin.c", None, "-shared", "-fPIC"), lab.folder / "own.so")
    result = lab.run(mpirun(mpi, 2, *flags, build("ending.c", mpi), "well"))
    assert (lab.profile().calls("Barrier"), "statically" in result.stderr) == (102, False)


def test_mpi_itself_preloaded_in_the_environment(lab):
    lab.env["LD_PRELOAD"] = "libmpich.so.12"
    command = mpirun("mpich", 2, build("ending.c", "mpich"), "well")
    assert lab.measure(command).calls("Barrier") == 102


@pytest.mark.parametrize("mpi", WITH_SESSIONS)
@pytest.mark.parametrize(
    "steps",
    ["open ring close", "open open ring close ring close", "open init ring finalize ring close"],
)
def test_sessions_are_measured(lab, mpi, steps):
    result = lab.run(mpirun(mpi, 3, build("sessions.c", mpi), *steps.split()))
    profile, rings = lab.profile(), steps.count("ring")
    assert (profile.job["state"], profile.job["measured_ranks"]) == ("finished", 3)
    assert profile.peers() == {(rank, (rank - 1) % 3): (rings, 4 * rings) for rank in range(3)}
    for function in ("Session_init", "Session_finalize"):
        assert profile.calls(function) == 3 * steps.count("open")
    assert "not measured" not in result.stderr


@pytest.mark.parametrize(("mpi", "end"), [("openmpi5", "leave"), ("mpich5", "return")])
def test_a_session_may_follow_the_last_and_a_rank_may_then_end(lab, mpi, end):
    steps = ["open", "ring", "close", "open", "ring", "close", end]
    profile = lab.measure(mpirun(mpi, 2, build("sessions.c", mpi), *steps))
    assert (profile.job["state"], profile.calls("Barrier")) == ("finished", 4)


def test_a_session_after_finalize_gets_one_notice(lab):
    steps = ["init", "finalize", "open", "ring", "close"]
    result = lab.run(mpirun("mpich5", 2, build("sessions.c", "mpich5"), *steps))
    assert result.stderr.count("session after MPI_Finalize") == 1


@pytest.mark.parametrize("mpi", ["openmpi5", "mpich5"])
def test_a_deadlock_in_a_session(lab, mpi):
    lab.start(mpirun(mpi, 2, build("sessions.c", mpi), "open", "deadlock"), "--stall-after", "1s")
    profile = lab.until(lambda profile: profile["findings"])
    assert [(row["kind"], row["ranks"]) for row in profile["findings"]] == [("deadlock", [0, 1])]


def doctor(lab, *words, status=0):
    return " ".join(lab.ranktap("doctor", *words, status=status).stdout.split())


@pytest.mark.parametrize("mpi", ["openmpi5", "intel", "mvapich"])
def test_the_doctor_tries_the_launchers_mpi(lab, mpi):
    said = doctor(lab, "--", *mpirun(mpi, 1))
    assert said.startswith("ok ")
    assert f"{CURRENT[mpi].home}/lib/libmpi.so" in said
    assert CURRENT[mpi].version in said


def test_the_doctor_fails_an_mpi_that_cannot_be_counted(lab):
    strange = build("strange_mpi.c", None, "-DLIBRARY", "-shared", "-fPIC")
    (lab.folder / "lib").mkdir()
    library = shutil.copy(strange, lab.folder / "lib/libmpi.so.7")
    assert doctor(lab).startswith("ok ")
    program = build("strange_mpi.c", None, library)
    assert f"{library} has neither" in doctor(lab, "--program", program, status=1)
    lab.env["LD_LIBRARY_PATH"] = str(library.parent)
    assert f"{library} has neither" in doctor(lab, status=1)
    assert doctor(lab, "--program", build("ring.c")).startswith("ok ")
    static = build("own_mpi.c", None, "-static")
    assert "is linked statically" in doctor(lab, "--program", static, status=1)
    assert "no compiled program" in doctor(lab, "--program", CURRENT["intel"].home / "bin/mpirun")
    library.unlink()
    assert "which is not found" in doctor(lab, "--program", program, status=1)
