"""Other libraries, other tools, and programs that do unusual things."""

import subprocess

import pytest

from tests.harness.expectations import check_expectations
from tests.harness.lab import PREFIX, TOP, build, mpirun

OURS = PREFIX / "lib/libranktap.so"
# Weak references alone would not keep MPI in a program.
LINK_MPI = ["-Wl,--no-as-needed"]


def preloading(*libraries):
    return ["env", "LD_PRELOAD=" + ":".join(map(str, libraries))]


@pytest.mark.parametrize("order", [1, -1])
def test_with_another_tool_both_count(lab, mpi, order):
    tool = build("other_tool.c", mpi, "-shared", "-fPIC")
    result = lab.run(
        mpirun(mpi, 1, *preloading(*[tool, OURS][::order]), build("ending.c", mpi), "well")
    )
    assert result.stdout == "51 barriers\n"
    profile = lab.profile()
    assert (profile.calls("Barrier"), profile.job["state"]) == (51, "finished")
    assert "Another MPI tool" in profile["ranks"][0]["notices"][0]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_with_another_allocator(lab, allocator, order):
    result = lab.run(
        mpirun("openmpi", 3, *preloading(*[allocator, OURS][::order]), build("collectives.c"))
    )
    assert "ld.so" not in result.stderr
    check_expectations(lab, lab.profile())


def test_programs_without_mpi_are_left_alone(lab):
    script = [
        "sh",
        "-c",
        "ls /proc/self/fd /proc/self/task | wc -l; mpirun.openmpi -n 1 echo; ls /proc/$$/fd",
    ]
    result = lab.call([*preloading(OURS), *script])
    assert (result.stdout, result.stderr) == (lab.call(script).stdout, "")
    assert not lab.home.exists()
    assert not lab.processes()


def test_an_unknown_mpi_passes_through_with_one_notice(lab):
    library = build("strange_mpi.c", None, "-DLIBRARY", "-shared", "-fPIC")
    result = lab.run([build("strange_mpi.c", None, library)])
    assert result.stdout == f"1 {21 + 2**40}\n"
    assert result.stderr.count("neither Open MPI's ABI nor MPICH's") == 1
    assert lab.json("jobs") == []


@pytest.mark.parametrize(
    ("mpi", "answers"),
    [("openmpi", "1 0 0 0\n" * 2), ("mpich", "1 1 1 1\n" * 2), (None, "0 0 0 0\n")],
)
def test_a_program_that_probes_for_functions_gets_the_bare_answers(lab, mpi, answers):
    program = [build("probing.c", mpi, "-fPIE", "-pie", *(LINK_MPI if mpi else []))]
    command = mpirun(mpi, 1, *program) if mpi else program
    assert lab.run(command).stdout == lab.call(command).stdout == answers


def test_so_does_a_module_that_brings_its_own_mpi(lab):
    module = build("probing.c", "openmpi", "-shared", "-fPIC", "-DOPENED_LATE", *LINK_MPI)
    script = f"import ctypes; ctypes.CDLL('{module}').main()"
    assert lab.run(mpirun("openmpi", 1, "/usr/bin/python3", "-c", script)).stdout == "1 0 0 0\n"
    assert lab.profile().calls("Finalize") == 1


def test_a_job_that_only_starts_and_ends(lab, mpi):
    profile = lab.measure(mpirun(mpi, 2, build("surroundings.c", mpi), "idle"))
    assert (profile.job["state"], profile.total("calls"), profile["peers"]) == ("finished", 4, [])
    assert "nan" not in lab.ranktap("report").stdout.lower()


def test_a_program_that_changes_its_locale_folder_environment_and_descriptors(lab, mpi):
    result = lab.run(mpirun(mpi, 2, build("surroundings.c", mpi), "unruly"))
    assert result.stdout == "done\n" * 2
    assert (lab.profile().job["state"], lab.profile().calls("Barrier")) == ("finished", 2)


@pytest.mark.parametrize(
    ("before_child", "sizes"), [([], [1, 2]), (["env", "-u", "LD_PRELOAD"], [1])]
)
def test_spawned_children_are_another_job(lab, before_child, sizes):
    program = build("surroundings.c")
    lab.run(
        mpirun("openmpi", 1, program, "spawn", *before_child, program, "child"), "--reduce", "mpi"
    )
    # Children without the library are observed, if they live long enough to be seen.
    measured = [job for job in lab.json("jobs") if job["measured_ranks"] > 0]
    jobs = sorted(measured, key=lambda job: job["ranks"])
    assert [(job["ranks"], job["state"]) for job in jobs] == [(size, "finished") for size in sizes]
    assert lab.profile(jobs[0]["id"]).peers() == {(0, -1): (2, 8)}


def sanitized(lab, sanitizer):
    library = TOP / f"build/{sanitizer}/lib/libranktap.so"
    if not library.exists():
        pytest.skip("tools/test builds the sanitized libraries when it runs everything")
    lab.env.update(
        ASAN_OPTIONS="detect_leaks=0",
        TSAN_OPTIONS="ignore_noninstrumented_modules=1 detect_deadlocks=0",
    )
    runtime = subprocess.check_output(
        ["gcc", f"-print-file-name=lib{sanitizer}.so"], text=True
    ).strip()
    return preloading(runtime, library)


def test_the_wrappers_pass_asan_and_ubsan(lab, mpi):
    ways = [
        "modes",
        "nothing",
        "persistent",
        "polls",
        "paused",
        "one-sided",
        "files",
        "callbacks",
        "mpi4",
    ]
    for ranks, *program in [(3, build("collectives.c", mpi)), (2, build("messages.c", mpi), *ways)]:
        for stale in lab.folder.glob("expected.*"):
            stale.unlink()
        check_expectations(lab, lab.measure(mpirun(mpi, ranks, *sanitized(lab, "asan"), *program)))


def test_the_region_library_passes_asan_and_ubsan(lab):
    result = lab.run(mpirun("openmpi", 2, *sanitized(lab, "asan"), build("tour.cc", link=True)))
    assert "REGIONS on 2 ranks" in result.stdout


def test_the_wrappers_pass_tsan(lab):
    """On MPICH, whose one lock TSan can see."""
    lab.env["UCX_MEM_EVENTS"] = "no"
    result = lab.call(
        mpirun("mpich", 2, *sanitized(lab, "tsan"), build("messages.c", "mpich"), "threads")
    )
    assert "ThreadSanitizer" not in result.stderr


@pytest.mark.parametrize(
    ("flags", "before"),
    [
        (["-fsanitize=address"], ["env", "ASAN_OPTIONS=detect_leaks=0"]),
        (["-fsanitize=address", "-DOWN_OPTIONS"], []),
        (["-fsanitize=thread"], ["env", "TSAN_OPTIONS=detect_deadlocks=0", "UCX_MEM_EVENTS=no"]),
        (["-fsanitize=undefined"], []),
    ],
)
def test_a_program_built_with_a_sanitizer_runs_and_is_counted(lab, mpi, flags, before):
    result = lab.run(mpirun(mpi, 2, *before, lab.own(build("sanitized.c", mpi, *flags))))
    assert "Sanitizer" not in result.stderr
    assert lab.profile().calls("Barrier") == 2


def test_the_sanitizer_still_finds_faults(lab):
    program = build("sanitized.c", "openmpi", "-fsanitize=address", "-DOWN_OPTIONS")
    assert "heap-buffer-overflow" in lab.run(mpirun("openmpi", 1, program, "x"), status=1).stderr
