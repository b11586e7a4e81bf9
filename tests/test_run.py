"""`ranktap run`: the job comes first, and is measured."""

import os
import pty
import re
import resource
import shutil
import signal
import subprocess

import pytest

from tests.harness.lab import MELT, PREFIX, RANKTAP, TOP, build, mpirun
from tests.harness.profile import ring_peers


def test_lammps_is_unchanged_and_counted_as_other_profilers_count_it(lab):
    def physics(result):
        return re.findall(r"^ +\d+ +[\d.]+ +-.*", result.stdout, re.MULTILINE)

    bare = physics(lab.call(mpirun("openmpi", 2, *MELT)))
    assert len(bare) == 6
    assert physics(lab.run(mpirun("openmpi", 2, *MELT))) == bare
    profile = lab.profile()
    assert [profile.calls(name) for name in ("Send", "Irecv", "Wait", "Allreduce", "Bcast")] == [
        2034,
        2034,
        2034,
        180,
        128,
    ]
    assert profile.total("sent_bytes", function="MPI_Send") == profile.total(
        "received_bytes", function="MPI_Irecv"
    )
    assert (profile.job["name"], profile.job["state"], profile.job["ranks"]) == (
        "lmp",
        "finished",
        2,
    )


def test_a_job_is_seen_while_it_runs_and_is_whole_when_run_returns(lab, mpi):
    job = lab.start(mpirun(mpi, 2, build("ring.c", mpi)))
    early = lab.until(lambda profile: profile.calls("Recv"))
    assert early.job["state"] == "running"
    lab.until(lambda profile: profile.calls("Recv") > early.calls("Recv"))
    laps = lab.finish(job)
    profile = lab.profile()
    assert profile.peers() == ring_peers(2, laps)
    assert profile.total("received_bytes", function="MPI_Recv") == 2 * laps * 256
    for rank in profile["ranks"]:
        assert rank["mpi_seconds"] == pytest.approx(profile.total("seconds", rank=rank["rank"]))
        assert rank["seconds"] >= rank["mpi_seconds"] + laps * 0.003
        assert rank["peak_rss_bytes"] > 1 << 20
    assert profile == lab.profile()


def test_a_rank_cannot_tell_that_it_is_measured(lab, mpi):
    command = mpirun(mpi, 1, build("footprint.c", mpi))
    assert lab.run(command).stdout == lab.call(command).stdout
    assert lab.profile().calls("Barrier") == 1


def test_the_library_needs_only_libc_and_exports_only_its_own():
    library = PREFIX / "lib/libranktap.so"
    needed = re.findall(
        r"NEEDED.*\[(.*)\]", subprocess.check_output(["readelf", "-d", library], text=True)
    )
    assert set(needed) <= {"libc.so.6", "ld-linux-x86-64.so.2"}
    exported = subprocess.check_output(
        ["nm", "-D", "--defined-only", "--extern-only", "-j", library], text=True
    ).split()
    hooks = {"InitializeInjectionNvtx2", "roctxMarkA", "roctxRangePop", "roctxRangePushA"}
    exported = set(exported) - hooks - {"__asan_default_options"}
    assert {name.split("_")[0] for name in exported} == {"MPI", "PMPI", "mpi", "ranktap", "kokkosp"}


def test_the_stencil_example_has_its_regions(lab, mpi):
    stencil = build(TOP / "examples/stencil.cc", mpi, link=True)
    alone = lab.call(mpirun(mpi, 1, stencil, 40, 30)).stdout
    assert lab.run(mpirun(mpi, 2, stencil, 40, 30)).stdout == alone
    profile = lab.profile()
    assert profile.tree(1) == {
        ("step",): 30,
        ("step", "halo"): 30,
        ("step", "relax"): 30,
        ("step", "residual"): 3,
    }
    halo = profile.row("regions", rank=1, path=["step", "halo"])
    assert halo["sent_bytes"] == halo["received_bytes"] == 30 * 42 * 8
    assert profile.total("exclusive_seconds", "regions", rank=1) == pytest.approx(
        profile.row("ranks", rank=1)["seconds"]
    )


def test_streams_status_and_descriptors_pass_through(lab):
    script = [
        "sh",
        "-c",
        "cat; echo err >&2; ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; exit 3",
    ]
    result = lab.run(script, stdin="in\n", status=3)
    assert result.stdout == lab.call(script, stdin="in\n", status=3).stdout
    assert [line for line in result.stderr.splitlines() if not line.startswith("ranktap: ")] == [
        "err"
    ]


def test_a_death_by_signal_passes_through(lab):
    lab.run(["sh", "-c", "kill -USR2 $$"], status=-signal.SIGUSR2)


def test_the_token_is_shown_only_on_a_terminal(lab):
    command = [build("regions.cc", None, link=True), "scopes"]
    logged = lab.run(command).stderr
    token = lab.json("status")["token"]
    assert "http://127.0.0.1:" in logged
    assert token not in logged
    screen, terminal = pty.openpty()
    subprocess.run([RANKTAP, "run", *command], env=lab.env, stderr=terminal, check=True)
    assert token in os.read(screen, 10000).decode()


@pytest.mark.parametrize("period", [" 500MS", "0.5s", "0.5"])
def test_a_period_is_read_as_people_type_it(lab, period):
    lab.env["RANKTAP_PERIOD"] = period
    assert (
        lab.ranktap("run", "--quiet", build("regions.cc", None, link=True), "scopes").stderr == ""
    )
    assert lab.profile().job["period_seconds"] == 0.5


def test_a_bad_variable_does_not_stop_the_job(lab):
    lab.env["RANKTAP_PERIOD"] = "fast"
    result = lab.ranktap("run", "--", "echo", "ran")
    assert result.stdout == "ran\n"
    assert 'RANKTAP_PERIOD: "fast" is not a duration' in result.stderr


def test_it_says_why_nothing_was_measured(lab):
    assert "no rank was measured: no process" in lab.run(["true"]).stderr
    assert (
        "nothing is linked statically"
        in lab.run(["env", build("nothing.c", None, "-static")]).stderr
    )


@pytest.mark.parametrize("home", ["/proc/none/home", "/dev/null"])
def test_without_a_home_the_job_runs_bare_after_one_warning(lab, home):
    lab.env["RANKTAP_HOME"] = home
    result = lab.run(["sh", "-c", "echo preload=$LD_PRELOAD; exit 5"], status=5)
    assert result.stdout == "preload=\n"
    (warning,) = result.stderr.splitlines()
    assert home in warning


def test_without_a_collector_the_job_runs_after_one_warning(lab):
    lab.home.mkdir()
    (lab.home / "store.sqlite").write_text("not a store" * 100)
    result = lab.run(mpirun("openmpi", 1, build("footprint.c")))
    assert "thread level" in result.stdout
    (warning,) = result.stderr.splitlines()
    assert "store.sqlite" in warning


@pytest.mark.parametrize("before", [[], [RANKTAP, "run", "--"]])
def test_a_small_file_size_limit_costs_one_notice(lab, before):
    command = [*before, build("regions.cc", None, link=True), "scopes"]
    result = lab.call(
        command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    (notice,) = result.stderr.splitlines()
    assert "ulimit -f" in notice


def test_an_installation_can_be_moved_to_a_path_with_a_space(lab):
    moved = shutil.copytree(PREFIX, lab.folder / "my tools")
    lab.call([moved / "bin/ranktap", "run", *mpirun("openmpi", 2, build("footprint.c"))])
    assert lab.profile().calls("Barrier") == 2
