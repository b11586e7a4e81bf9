"""Stacks and samples of real ranks, taken as a user who is not root."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests.harness.lab import MELT, OWN_NODE, TOP, build, mpirun, until


def line_of(source, mark):
    lines = (TOP / "tests/programs" / source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if line.endswith(' ' + mark))}"


def begin(lab, way, *flags, ranks=1, before=(), words=()):
    program = lab.own(build("inside.c"))
    job = lab.start([*before, *mpirun("openmpi", ranks, program, way, *words)], *flags)
    lab.until(lambda profile: profile.calls("Barrier") >= ranks)
    return job


def tree(lab, *words):
    return json.loads(lab.ranktap(*words, "--json").stdout)


def threads(found):
    """Each innermost frame, as (ranks, state, the places that lead there)."""
    path, all_of_them = [], []
    for node in found["nodes"]:
        frame = node["frame"]
        place = frame.get("function", "?")
        if "line" in frame:
            place = f"{os.path.basename(frame['file'])}:{frame['line']}"
        path[node.get("depth", 0) :] = [place]
        if "state" in node and path[0] != "(other threads)":
            ranks = [
                rank
                for span in node["ranks"]
                for rank in range(span.get("first", 0), span.get("last", 0) + 1)
            ]
            all_of_them.append((ranks, node["state"], list(path)))
    return all_of_them


def shares(found):
    whole = int(found["timeNs"])
    return {
        node["frame"].get("function"): int(node["timeNs"].get("total", 0)) / whole
        for node in found["functions"]
    }


def stacks_with(lab, phrase, *flags):
    return until(lambda: phrase in (text := lab.ranktap("stacks", *flags).stdout) and text)


@pytest.mark.parametrize("source", ["inside.c", "inside.F90"])
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_each_stuck_rank_shows_its_own_line(user, mpi, source, optimisation):
    program = user.own(build(source, mpi, optimisation))
    user.start(mpirun(mpi, 4, *OWN_NODE, program, *(["stuck"] if source == "inside.c" else [])))
    user.until(lambda profile: profile.calls("Recv") == 2)

    def has_settled():
        found = threads(tree(user, "stacks"))
        lines = [[place for place in path if ":" in place][-1:] for _, _, path in found]
        wanted = [[line_of(source, mark)] for mark in ("spinning", "sleeping", "receiving")]
        return lines == wanted and found[1][1] != "running" and found

    spinning, sleeping, receiving = until(has_settled)
    assert spinning[:2] == ([0], "running")
    assert sleeping[:2] == ([1], "sleeping in clock_nanosleep")
    assert (receiving[0], receiving[2][-1]) == ([2, 3], "MPI_Recv")
    assert not any("(cut)" in path for _, _, path in (spinning, sleeping, receiving))
    if source == "inside.c":
        assert sleeping[2] == [line_of(source, "calling"), line_of(source, "sleeping"), "sleep"]


@pytest.mark.parametrize(
    ("compiler", "optimisation"), [("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O0")]
)
def test_callers_that_are_hard_to_tell(lab, compiler, optimisation):
    lab.env["OMPI_CXX"] = compiler
    lab.call(
        [
            "mpicxx.openmpi",
            "-g",
            optimisation,
            TOP / "tests/programs/callers.cc",
            "-o",
            "callers",
        ]
    )
    job = lab.start(mpirun("openmpi", 3, "./callers"), "--stall-after", "500ms")
    locking = line_of("callers.cc", "locking")
    lab.until(
        lambda profile: any(f"at {locking} main" in row["text"] for row in profile["findings"])
    )

    job.terminate()
    job.wait()
    lab.start(mpirun("openmpi", 4, "./callers"))
    lab.until(lambda profile: profile.calls("Bcast") == 1)

    def paths():
        found = {ranks[0]: path for ranks, _, path in threads(tree(lab, "stacks"))}
        return [found.get(rank, [""])[-1] for rank in (1, 2, 3)] == [
            "poll",
            "MPI_Barrier",
            "MPI_Bcast",
        ] and found

    running, later, napping = (
        line_of("callers.cc", mark) for mark in ("running", "later", "napping")
    )
    found = until(paths)[1]
    assert optimisation != "-O0" or found == [running, later, napping, "poll"]


def test_the_agent_outlives_a_library_that_is_cut_short_under_it(lab):
    plugin = lab.own(build("plugin.c", None, "-shared", "-fPIC"))
    script = (
        "import ctypes, _ctypes, os, sys; from mpi4py import MPI; path = sys.argv[1]\n"
        "whole = open(path, 'rb').read()\n"
        "for _ in range(20):\n"
        "  library = ctypes.CDLL(path); library.plugin_work(ctypes.c_long(20_000_000))\n"
        "  _ctypes.dlclose(library._handle); os.truncate(path, 0); sum(range(1_000_000))\n"
        "  open(path, 'wb').write(whole)\n"
        "library = ctypes.CDLL(path); MPI.COMM_WORLD.Barrier()\n"
        "library.plugin_work(ctypes.c_long(-1))"
    )
    lab.start(mpirun("openmpi", 1, "/usr/bin/python3", "-c", script, plugin), "--sample")

    def named(profile):
        return sum(row["samples"] for row in profile["samples"] if "plugin_work" in row["frames"])

    before = named(lab.until(lambda profile: profile.calls("Barrier") == 1))
    lab.until(lambda profile: named(profile) > before)


def test_a_stall_names_its_line_and_keeps_its_stacks_before_the_kill(user):
    command = mpirun("openmpi", 3, user.own(build("inside.F90")), "barrier")
    told = user.run(command, "--kill-on-stall", "1s", status=None).stderr
    place = line_of("inside.F90", "spinning") + " converge"
    assert f"at {place}; ranks 1-2 wait" in user.profile().rows("findings", kind="stall")[0]["text"]
    assert "as --kill-on-stall asks" in told
    report = user.ranktap("report").stdout
    assert re.search(rf"{place} +running +1  0\n", report)
    assert re.search(r"MPI_Barrier +running +2  1-2\n", report)
    user.until(lambda profile: profile.job["state"] == "aborted")
    kept = user.ranktap("stacks", "--ranks", "0")
    assert place in kept.stdout
    assert "MPI_Barrier" not in kept.stdout
    assert "this is what it keeps" in kept.stderr


def test_a_hang_that_only_a_journal_saw_has_its_line(lab):
    command = mpirun("openmpi", 2, build("inside.c"), "spin")
    lab.start(command, "--stall-after", "500ms", "--collector", lab.folder / "nowhere.json")
    place = line_of("inside.c", "spinning")
    lab.until(lambda profile: any(place in row["text"] for row in profile["findings"]))
    result = lab.ranktap("stacks")
    assert place in result.stdout
    assert "only through journals" in result.stderr


@pytest.mark.alone
def test_a_planted_split_is_read_within_three_points(user):
    user.run(mpirun("openmpi", 2, user.own(build("inside.c")), "split", "fixed"), "--sample")
    found = tree(user, "sample")
    assert found["inspection"]["cause"] == "WHOLE_RUN"
    read = shares(found)
    work = read["sixty"] + read["thirty"] + read["ten"]
    assert [read[name] / work for name in ("sixty", "thirty", "ten")] == pytest.approx(
        [0.6, 0.3, 0.1], abs=0.03
    )
    report = user.ranktap("report").stdout
    assert f"estimated from {int(found['count']):,} samples" in report
    assert max(map(len, report.splitlines())) <= 100


def test_a_sample_covers_other_threads_and_only_the_ranks_asked(user):
    begin(user, "threads", ranks=2)
    found = tree(user, "sample", "--for", "1s", "--ranks", "1")
    assert [node["frame"]["function"] for node in found["nodes"][:2]] == ["worker", "ten"]
    assert found["nodes"][0]["ranks"] == [{"first": 1, "last": 1}]
    assert "CALL TREE" in user.ranktap("sample", "--kept").stdout


@pytest.mark.alone
def test_the_hottest_function_of_lammps_is_that_of_perf(lab):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    longer = Path(MELT[-1]).read_text() + "\nrun 500\n"
    perf = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", "perf.data"]
    lab.run([*perf, *mpirun("openmpi", 1, *MELT[:3])], "--sample", stdin=longer)
    table = lab.call(["perf", "report", "--stdio", "-q", "--comms=lmp", "--sort=symbol"]).stdout
    assert tree(lab, "sample")["functions"][0]["frame"]["function"] == table.split()[2]


@pytest.mark.alone
def test_a_straggler_is_sampled_and_explained(lab):
    box = TOP / "examples/half-empty-box.lammps"
    lab.start(mpirun("openmpi", 2, *MELT[:3], "-var", "steps", 10**6, "-in", box))
    phrase = "holds the others up in LAMMPS_NS::PairLJCut::compute,"
    lab.until(
        lambda profile: any(
            phrase in row["text"] for row in profile.rows("findings", kind="straggler")
        )
    )


def test_no_system_call_is_interrupted(user):
    job = begin(user, "wait", "--sample")
    for call in ("epoll_wait", "recvfrom"):
        stacks_with(user, f"sleeping in {call}")
    assert "sixty" in user.ranktap("sample", "--for", "1s").stdout
    (user.folder / "stop").touch()
    assert job.result().stdout == "0 interrupted\n"


def test_that_program_would_notice_a_stop(lab):
    job = begin(lab, "wait")
    (rank,) = lab.processes("inside")
    for _ in range(15):
        stacks_with(lab, "sleeping in")  # Or every stop could find it where the first did.
        os.kill(rank, signal.SIGSTOP)
        stacks_with(lab, "stopped")
        os.kill(rank, signal.SIGCONT)
    (lab.folder / "stop").touch()
    assert job.result().stdout != "0 interrupted\n"


def test_without_perf_events_it_says_why_and_stops_a_rank_only_if_asked(user):
    begin(user, "spin", before=[user.own(build("without_perf.c", None))])
    text = " ".join(stacks_with(user, "not read; after").split())
    assert f"after MPI_Barrier at {line_of('inside.c', 'start')}" in text
    assert "seccomp filter" in text
    assert "--stop" in text
    assert "seccomp filter" in " ".join(user.ranktap("sample", "--for", "200ms").stdout.split())
    assert line_of("inside.c", "spinning") in user.ranktap("stacks", "--stop").stdout
    stacks_with(user, "running")


def test_a_rank_that_may_not_be_read_gives_its_call(user):
    begin(user, "hidden", ranks=2)
    text = stacks_with(user, "not read; in MPI_Barrier")
    assert "PR_SET_DUMPABLE" in text or "ptrace_scope" in text


def test_a_deep_stack_is_cut_and_says_so(user):
    begin(user, "deep")
    text = stacks_with(user, line_of("inside.c", "spinning"))
    assert "(cut)" in text
    assert "A stack is cut" in text


def test_stripped_code_gives_its_file_and_offset(user):
    user.start(mpirun("openmpi", 1, user.own(build("inside.c", "openmpi", "-s")), "sleep"))
    user.until(lambda profile: profile.calls("Barrier") == 1)
    text = stacks_with(user, "sleeping in clock_nanosleep")
    assert re.search(r"^inside\+0x[0-9a-f]+", text, re.MULTILINE)
    assert "stripped" in text


def test_a_deleted_program_keeps_its_lines(user):
    begin(user, "spin")
    (user.folder / "inside").unlink()
    stacks_with(user, line_of("inside.c", "spinning"))


def test_a_deleted_library_is_named(user):
    begin(user, "deleted", words=[user.own(build("plugin.c", None, "-shared", "-fPIC"))])
    assert "was deleted" in stacks_with(user, "plugin+0x")


def test_a_library_is_sampled_between_its_loading_and_unloading(user):
    plugin = user.own(build("plugin.c", None, "-shared", "-fPIC"))
    user.run(mpirun("openmpi", 1, user.own(build("inside.c")), "unloaded", plugin), "--sample")
    assert tree(user, "sample")["functions"][0]["frame"]["function"] == "plugin_work"


def test_a_job_that_ends_during_a_sample_gives_what_there_is(user):
    begin(user, "split")
    sampling = user.spawn([user.program, "sample", "--for", "10m"])
    until(lambda: "sixty" in user.ranktap("sample", "--kept", status=None).stdout)
    (user.folder / "stop").touch()
    text = sampling.result().stdout
    assert "sixty" in text
    assert "The rank ended before the sample did" in text


def test_a_batch_job_is_inspected_through_its_private_collector(lab):
    lab.env["SLURM_JOB_ID"] = "77"
    lab.start(mpirun("openmpi", 2, build("inside.c"), "spin"))
    until(lambda: list(lab.home.glob("journals/*")))
    del lab.env["SLURM_JOB_ID"]
    until(lambda: "spin" in lab.ranktap("sample", "77", "--for", "300ms", status=None).stdout)
    assert line_of("inside.c", "spinning") in lab.ranktap("stacks", "77").stdout


def test_nothing_is_open_while_nothing_is_asked(lab):
    begin(lab, "split")
    (agent,) = lab.processes("ranktap-agent")

    def events():
        return Path(f"/proc/{agent}/maps").read_text().count("[perf_event]")

    until(lambda: events() == 0)
    sampling = lab.spawn([lab.program, "sample", "--for", "2s"])
    until(events)
    sampling.result()
    until(lambda: events() == 0)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["stacks", "--ranks", "7"], "--ranks: none of 7 is running; the job has 0-0"),
        (["stacks", "--ranks", "all"], '--ranks: "all" is not a list'),
        (["sample", "--for", "2h"], "--for: give from 100ms to 1h"),
        (["sample", "--kept"], "keeps no sample"),
        (["report", "--pulse", "nowhere"], '--pulse: "nowhere" is not'),
    ],
)
def test_a_wrong_request_is_explained(lab, words, phrase):
    begin(lab, "sleep")
    assert phrase in lab.ranktap(*words, status=1).stderr


@pytest.mark.alone
def test_the_pulse_counts_calls_and_finds_a_slowdown(lab):
    job = begin(lab, "loop", "--pulse", "nosuch")
    step = f"MPI_Allreduce at {line_of('inside.c', 'step')}"
    lab.until(lambda profile: profile.job["seconds"] > 3)
    (lab.folder / "slow").touch()
    slowdown = lab.until(lambda profile: profile.rows("findings", kind="slowdown"))
    assert step in slowdown.row("findings", kind="slowdown")["evidence"][0]
    steps = lab.finish(job)

    def counted(**request):
        pulse = lab.ask("GetPulse", **request)
        return pulse["site"]["name"], pulse["site"]["perSecond"] * lab.profile().job["seconds"]

    name, total = counted()
    assert name.startswith(step)
    assert total == pytest.approx(steps, rel=0.1)
    assert counted(site="sendrecv")[1] == pytest.approx(10 * total, rel=0.02)
    report = " ".join(lab.ranktap("report").stdout.split())
    assert "PULSE: down " in report
    assert f"to the last, in calls a second of {step}" in report
    assert '"nosuch", names no such site' in report
    assert "a second of MPI_Barrier" in " ".join(
        lab.ranktap("report", "--pulse", "MPI_Barrier").stdout.split()
    )
