"""Python scripts are shown by their own lines."""

import json
from pathlib import Path

import pytest

from tests.harness.current_mpis import fetched
from tests.harness.lab import TOP, mpirun, until

SCRIPT = TOP / "tests/programs/simulation.py"
VERSIONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14")


def number_of(mark):
    lines = SCRIPT.read_text().splitlines()
    (number,) = [n for n, text in enumerate(lines, 1) if text.endswith(f"# {mark}")]
    return number


def line(mark, function="<module>"):
    return f"simulation.py:{number_of(mark)} {function}"


@pytest.fixture(
    params=["debian", "mpich5", *(pytest.param(it, marks=pytest.mark.full) for it in VERSIONS)]
)
def script(request):
    """The command that runs the script on two ranks, but for its argument."""
    if request.param == "debian":
        return mpirun("openmpi", 2, "/usr/bin/python3", SCRIPT)
    home = fetched(request.param if request.param == "mpich5" else f"python{request.param}")
    return [home / "bin/mpiexec", "-n", 2, home / "bin/python", SCRIPT]


def sites(profile, function):
    return {
        f"{Path(row['file']).name}:{row['line']} {row['symbol']}": row["calls"]
        for row in profile.rows("sites", rank=1, function=function)
    }


def test_sites_are_its_lines(lab, script):
    profile = lab.measure([*script, "well"])
    assert sites(profile, "MPI_Barrier") == {
        line("first", "exchange"): 20,
        line("second", "exchange"): 20,
        line("comprehension", "exchange"): 40,
        line("foreign", "größe"): 1,
        line("last"): 1,
    }
    assert sites(profile, "MPI_Allreduce") == {f"made.py:{n} <module>": 1 for n in range(2, 7)}
    assert [rank["notices"] for rank in profile["ranks"]] == [[], []]


def hang(lab, script, way):
    lab.start([*script, way], "--stall-after", "1s")
    return lab.until(lambda profile: profile["findings"])["findings"][0]


def stack_of(profile, rank):
    return profile.rows("stacks", rank=rank, is_first_thread=True)[-1]["frames"]


def test_a_hang_has_its_frames(lab, script):
    hang(lab, script, "sleep")
    profile = lab.until(lambda it: line("asleep", "wait_for_input") in it["findings"][0]["text"])
    assert f"MPI_Barrier at {line('last')}" in profile["findings"][0]["text"]
    assert stack_of(profile, 0) == [line("last"), "MPI_Barrier"]
    assert stack_of(profile, 1)[:2] == [line("calls it"), line("asleep", "wait_for_input")]


def test_an_uncaught_exception_is_named_with_its_cure(lab, script):
    hang(lab, script, "raise")
    raised = f"uncaught ValueError at {line('raised', 'check')}"
    profile = lab.until(lambda profile: raised in profile["findings"][0]["text"])
    (finding,) = profile.findings("mismatch", "stall", "deadlock")
    assert line("last") in finding["text"]
    assert "python -m mpi4py" in finding["advice"]


def test_an_exception_reaches_the_user_unchanged(lab):
    code = "import atexit; atexit.register(print, 'mine'); from mpi4py import MPI; 1 / 0"
    command = ["/usr/bin/python3", "-c", code]
    bare, measured = lab.call(command, status=1), lab.run(command, "--quiet", status=1)
    assert (measured.stdout, measured.stderr) == (bare.stdout, bare.stderr)
    assert "uncaught ZeroDivisionError at <string>:1" in lab.profile()["ranks"][0]["notices"][0]


def test_a_deadlock_is_certain_beside_threads_that_run_no_python(lab, script):
    finding = hang(lab, script, "deadlock")
    assert (finding["kind"], finding["ranks"]) == ("deadlock", [0, 1])
    assert line("receives") in finding["text"]


def samples(lab, command, rank):
    job = lab.start(command, "--sample")
    profile = lab.until(lambda it: it.total("samples", "samples", rank=rank) >= 50)
    (lab.folder / "stop").touch()
    job.result()
    rows = profile.rows("samples", rank=rank)
    return max(rows, key=lambda row: row["estimated_seconds"])["frames"], rows


def test_samples_name_a_function_and_not_its_comprehension(lab, script):
    hottest, rows = samples(lab, [*script, "relax"], 1)
    assert hottest == ["<module>", "relax"]
    assert not [row for row in rows if "<genexpr>" in row["frames"]]


def test_native_frames_lie_beneath_its_own(lab):
    command = mpirun("openmpi", 1, "/usr/bin/python3", SCRIPT, "pack")
    assert samples(lab, command, 0)[0][:3] == ["<module>", "pack", "deflate"]


def test_attach_finds_its_lines(lab, script):
    launcher = lab.spawn([*script, "relax"])
    until((lab.folder / "started").exists)
    lab.ranktap("attach", launcher.pid, "--period", "100ms")
    lab.until(lambda it: [line("asks")] in [row["frames"] for row in it.rows("callers", rank=0)])


def test_an_unknown_python_gets_native_sites_and_a_notice(lab):
    """It is made to give a version that does not exist yet."""
    source = lab.folder / "future.c"
    source.write_text('const char* Py_GetVersion(void) { return "3.99.0"; }')
    (lab.folder / "main.c").write_text(
        "int Py_BytesMain(int, char**); int main(int n, char** v) { return Py_BytesMain(n, v); }"
    )
    lab.call(["gcc", "-shared", source, "-o", "future.so"])
    libraries = ["-Wl,--no-as-needed", "./future.so", "-l:libpython3.11.so.1"]
    lab.call(["gcc", "main.c", *libraries, "-o", "future"])
    lab.env["PYTHONHOME"] = "/usr"
    profile = lab.measure(mpirun("openmpi", 2, "./future", SCRIPT, "well"))
    barriers = profile.rows("sites", function="MPI_Barrier")
    assert {Path(row["module"]).parent.name for row in barriers} == {"mpi4py"}
    assert "not CPython 3.9 to 3.14" in profile["ranks"][0]["notices"][0]


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS[:-1])
def test_stacks_agree_with_py_spy(lab, version):
    home = fetched(f"python{version}")
    code = "import threading, time\nfrom mpi4py import MPI\nthreading.Event().wait()"
    lab.start([home / "bin/python", "-c", code], "--stall-after", "1s")
    profile = lab.until(lambda profile: profile["ranks"] and profile.job["seconds"] > 1)
    lab.ranktap("stacks")
    dump = [fetched("py-spy") / "bin/py-spy", "dump", "--json", "--pid", profile["ranks"][0]["pid"]]
    (thread,) = json.loads(lab.call(dump).stdout)
    theirs = [f"{Path(it['filename']).name}:{it['line']} {it['name']}" for it in thread["frames"]]
    assert len(theirs) == 3
    assert stack_of(lab.profile(), 0)[:3] == theirs[::-1]


def test_an_exception_that_was_caught_is_not_blamed(lab):
    code = "from mpi4py import MPI; import code; code.InteractiveInterpreter().runsource('1 / 0')"
    assert lab.measure(["/usr/bin/python3", "-c", code])["ranks"][0]["notices"] == []


def test_another_thread_has_its_own_lines(lab):
    code = (
        "import threading; from mpi4py import MPI\n"
        "def work(): MPI.COMM_SELF.Barrier()\n"
        "threading.Thread(target=work).start()"
    )
    site = lab.measure(["/usr/bin/python3", "-c", code]).row("sites", function="MPI_Barrier")
    assert (site["line"], site["symbol"]) == (2, "work")


def test_threads_that_still_call_mpi_as_the_script_ends_do_no_harm(lab):
    code = (
        "import mpi4py, threading, time; mpi4py.rc.finalize = False; from mpi4py import MPI\n"
        "def work():\n  while True: MPI.COMM_SELF.Iprobe()\n"
        "for _ in range(3): threading.Thread(target=work, daemon=True).start()\n"
        "time.sleep(0.2); print('done')"
    )
    assert lab.run(["/usr/bin/python3", "-c", code]).stdout == "done\n"
    assert lab.profile().calls("Iprobe") > 0


def test_advice_on_stripped_code_fits_a_script(lab):
    (lab.folder / "idle.c").write_text(
        "#include <pthread.h>\n#include <unistd.h>\nstatic void* rest(void* it) { pause(); }\n"
        "void start(void) { pthread_t it; pthread_create(&it, 0, rest, 0); }"
    )
    lab.call(["gcc", "-O1", "-s", "-shared", "-fPIC", "idle.c", "-o", "idle.so"])
    code = (
        "import ctypes, time; ctypes.CDLL('./idle.so').start(); from mpi4py import MPI\n"
        "time.sleep(99)"
    )
    lab.start(["/usr/bin/python3", "-c", code])
    lab.until(lambda profile: profile["ranks"])
    stacks = lab.ranktap("stacks").stdout
    assert "stripped" in stacks
    assert "-g" not in stacks.split()


@pytest.mark.alone
def test_ranks_on_the_same_lines_have_one_role_whatever_mpi4py_calls_there(lab):
    script = (
        "import time; from mpi4py import MPI; c = MPI.COMM_WORLD; end = time.time() + 4\n"
        "def dedupe(): sum(range(2_000_000))\n"
        "while c.allreduce(time.time() < end) == 2: c.rank and dedupe()"
    )
    profile = lab.measure(mpirun("openmpi", 2, "/usr/bin/python3", "-c", script))
    assert [(it["kind"], it["ranks"]) for it in profile.findings("straggler", "imbalance")] == [
        ("straggler", [1])
    ]
