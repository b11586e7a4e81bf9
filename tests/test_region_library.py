"""The whole region API, from each language, with the tools that users build with."""

import math
import re
import shutil
import subprocess

import pytest

from tests.harness.lab import OWN_NODE, PREFIX, TOP, build, mpirun

PYTHON = "/usr/bin/python3"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror", "-DOMPI_SKIP_MPICXX")
TOUR = """1 3 1 300 9 1 0 20 7
REGIONS on 2 ranks: times are per rank, with threads summed; "own" leaves out the regions inside
region    calls  max calls
(all)         -      0 [0]
  aside       3      2 [1]
  before      2      1 [0]
  step        5      3 [1]
"""


def tour(language, mpi="openmpi"):
    if language == "py":
        return mpirun(mpi, 2, PYTHON, TOP / "tests/programs/tour.py")
    flags = ("-std=c++11", *STRICT) if language == "cc" else ()
    return mpirun(mpi, 2, build(f"tour.{language}", mpi, *flags, link=True))


@pytest.mark.parametrize(
    ("language", "mpi"),
    [("cc", "openmpi"), ("cc", "mpich"), ("F90", "openmpi"), ("F90", "mpich"), ("py", "openmpi")],
)
def test_each_language_can_do_all_of_it(lab, language, mpi):
    result = lab.run(tour(language, mpi), "--quiet")
    assert (result.stdout, result.stderr) == (TOUR, "")
    profile = lab.profile()
    assert profile.tree(1) == {("before",): 1, ("step",): 3, ("aside",): 2, ("after",): 1}
    assert profile.row("epoch_regions", rank=1, epoch=["spin-up"], path=["step"])["flops"] == 200
    assert profile.row("epochs", rank=1)["sent_bytes"] == 20
    solve = profile.row("profiler_regions", rank=1, epoch=[])
    assert (solve["profiler"], solve["calls"], solve["gauge"], solve["sent_bytes"]) == (
        "solver",
        2,
        3,
        20,
    )
    assert profile.peers() == {(0, 1): (1, 10), (1, 0): (2, 20)}
    assert [row["value"] for row in profile.rows("values", name="residual")] == [-0.25, 0.75]
    assert (profile.job["progress_done"], profile.job["progress_total"]) == (1, 4)
    assert sorted((event["kind"], event["text"]) for event in profile["events"]) == [
        ("epoch_begin", "spin-up"),
        ("epoch_end", "spin-up"),
        ("mark", "half way"),
    ]


@pytest.mark.parametrize("language", ["cc", "F90", "py"])
def test_it_needs_no_agent_or_collector(lab, language):
    del lab.env["RANKTAP_HOME"]
    lab.env["PYTHONPATH"] = str(PREFIX / "lib/ranktap/python")
    assert lab.call(tour(language)).stdout == TOUR
    assert not lab.processes()


def test_the_report_shows_epochs_profilers_values_and_marks(lab):
    def report(*flags):
        text = lab.ranktap("report", *flags).stdout
        assert max(map(len, text.splitlines())) <= 100
        return re.sub(" +", " ", text)

    command = tour("cc")
    lab.run([*command[:-1], *OWN_NODE, command[-1]])
    whole = report()
    for part in (
        "Progress 25% (1 of 4)",
        "residual 0.250 -0.250 [0] 0.750 [1]",
        "\nspin-up 1 ",
        "REGIONS of solver",
        "GAUGES",
    ):
        assert part in whole
    assert whole.count("half way") == 1
    assert "\n step 3\n" in report("--epoch", "spin-up", "--columns", "Calls")
    assert "\nstep 5\naside 3\n(2 more) 4\n" in report(
        "--flat", "--columns=calls", "--sort=calls", "--top=2"
    )
    assert "(4 more)" in report("--threshold", "1m")
    for flag, value, cause in [
        ("--epoch", "x", "not one of: spin-up"),
        ("--columns", "calls,tim", '"tim" is not a column'),
        ("--depth", "0", "not a number"),
        ("--threshold", "x", "not a duration"),
    ]:
        assert cause in lab.ranktap("report", flag, value, status=1).stderr


@pytest.mark.parametrize("ranks", [3, 5])
def test_ranks_with_different_regions_reduce_unseen_by_the_program(lab, mpi, ranks):
    rows = lab.run(mpirun(mpi, ranks, build("differing.c", mpi, link=True))).stdout.splitlines()[3:]
    assert [row.split() for row in rows] == [
        ["A", "1", "1", "1", f"[{ranks - 1}]"],
        ["B", "2", "2", "1", f"[{ranks - 2}]"],
        ["C", "1", "1", "1", f"[{ranks - 2}]"],
    ]
    assert lab.profile().peers() == {}


def test_a_reduction_survives_mpi_linked_first_and_a_rank_switched_off(lab):
    program = build("differing.c", "openmpi", "-Wl,--no-as-needed", "-lmpi", link=True)
    command = mpirun("openmpi", 1, "env", "RANKTAP_DISABLE=1", program, ":", "-n", 2, program)
    del lab.env["RANKTAP_HOME"]
    assert re.findall(r"^  (\w)", lab.call(command).stdout, re.MULTILINE) == ["B", "C"]


@pytest.mark.parametrize("language", ["cc", "F90", "py"])
def test_one_variable_turns_it_off(lab, language):
    lab.env["RANKTAP_DISABLE"] = "Yes"
    result = lab.run(tour(language))
    assert (result.stdout.splitlines()[0], result.stderr) == ("0 0 0 0 0 0 0 0 0", "")
    assert not lab.home.exists()


@pytest.mark.parametrize("source", ["tour.cc", "tour.F90", "differing.c"])
def test_one_macro_compiles_it_away(lab, source):
    more = (
        (PREFIX / "share/ranktap/fortran/ranktap.F90",)
        if "F90" in source
        else (f"-I{PREFIX}/include", *STRICT)
    )
    wrapper = {"cc": "mpicxx", "F90": "mpifort", "c": "mpicc"}[source.split(".")[1]]
    lab.call([f"{wrapper}.openmpi", "-DRANKTAP_DISABLE", *more, TOP / "tests/programs" / source])
    assert not re.search(r" U ranktap", lab.call(["nm", "a.out"]).stdout)
    lab.call(mpirun("openmpi", 2, "./a.out"))


def test_every_function_can_be_compiled_away():
    exported = subprocess.check_output(["nm", "-D", "-j", PREFIX / "lib/libranktap.so"], text=True)
    dropped = re.findall(
        r"#define (ranktap_\w+)", (PREFIX / "include/ranktap/disabled.h").read_text()
    )
    assert sorted(dropped) == sorted(re.findall(r"^ranktap_\w+", exported, re.MULTILINE))


def test_the_examples_build_with_cmake_and_run(lab):
    shutil.copytree(TOP / "examples", lab.folder / "examples")
    lab.call(
        [
            "cmake",
            "-S",
            "examples",
            "-B",
            ".",
            f"-DCMAKE_PREFIX_PATH={PREFIX}",
            "-DMPI_EXECUTABLE_SUFFIX=.openmpi",
        ]
    )
    lab.call(["cmake", "--build", "."])
    assert re.search(
        r"pi is 3.14159265\n.*integrate +40 .*Gflop/s",
        lab.run(mpirun("openmpi", 2, "./pi")).stdout,
        re.DOTALL,
    )
    assert lab.profile().row("values", rank=0, name="pi")["value"] == pytest.approx(math.pi)
    assert re.search(
        r"ocean in production on 2 ranks.*mixing +40 ",
        lab.run(mpirun("openmpi", 2, "./ocean")).stdout,
        re.DOTALL,
    )
    assert lab.measure(mpirun("openmpi", 2, "./stencil", 40, 3)).tree()["step",] == 3
    assert lab.run(mpirun("openmpi", 2, PYTHON, "examples/primes.py")).stdout.startswith(
        "4203 primes"
    )


def test_python_finds_the_package_on_other_nodes(lab, cluster, mpi):
    lab.run([*cluster.launcher(mpi), "-n", 2, PYTHON, "-c", "import ranktap; ranktap.begin('x')"])
    assert [lab.profile(job["id"]).tree() for job in lab.json("jobs")] == [{("x",): 1}] * 2


def test_python_takes_any_name_and_any_number(lab):
    script = r"""
import ranktap
assert [ranktap.begin(name) for name in (None, "")] == [1, 1]
for name in (7, "a\0b", "a\0c", "\ud800", b"\xff", ["list"]):
    with ranktap.region(name):
        ranktap.value("diverged", float("nan"))
assert ranktap.progress(-1) == ranktap.count_sent(-1) == ranktap.progress(1, None) == 5
"""
    profile = lab.measure([PYTHON, "-c", script])
    assert len(profile.tree()) == 6
    assert [(row["value"], row["text"]) for row in profile["values"]] == [(None, "NaN")]
    assert "NaN" in lab.ranktap("report").stdout


def test_python_objects_survive_copies_forks_and_suspensions(lab):
    script = """
import asyncio, copy, gc, os, pickle, ranktap, time

@ranktap.region("generator")
def numbers():
    time.sleep(0.05)
    yield 1

@ranktap.region("coroutine")
async def answer():
    await asyncio.sleep(0)
    return 42

assert (list(numbers()), asyncio.run(answer())) == ([1], 42)
twin = copy.deepcopy(ranktap.read())
gc.collect()
assert twin.get("generator").sum >= 0.05 and not pickle.loads(pickle.dumps(twin))
if os.fork() == 0:
    ranktap.default.reset()
    os._exit(bool(ranktap.read().get("generator").ranks))
assert os.wait()[1] == 0 and ranktap.read().get("generator", "longest_call").sum >= 0.05

calls = []
library = ranktap.Profiler("library")
library.set_own_gauge(lambda: calls.append(1))
del library
gc.collect()
with ranktap.Profiler("library").region("again"):
    assert not calls
"""
    assert lab.measure([PYTHON, "-c", script]).tree() == {("generator",): 2, ("coroutine",): 2}


def test_progress_gives_a_finishing_time_while_the_job_runs(lab):
    script = """
import os, ranktap, time
for step in range(10**6):
    ranktap.progress(step, 10**6)
    time.sleep(0.01)
    if os.path.exists("stop"):
        break
print(step)
"""
    job = lab.start([PYTHON, "-c", script])
    running = lab.until(lambda profile: profile.job["remaining_seconds"]).job
    assert running["progress_per_second"] <= 101
    assert running["remaining_seconds"] == pytest.approx(
        (10**6 - running["progress_done"]) / running["progress_per_second"]
    )
    assert " left, until " in lab.ranktap("report").stdout
    lab.finish(job)


def test_kokkos_kernels_appear_with_no_change_to_the_code(lab):
    command = mpirun(
        "openmpi",
        1,
        build("kernels.cc", "openmpi", "-w", "-I/usr/include/trilinos", "-ltrilinos_kokkoscore"),
    )
    assert lab.run(command).stdout == "4950\n"
    assert lab.profile().tree() == {
        ("step",): 3,
        **{("step", name): 3 for name in ("fill", "add", "scan")},
    }
