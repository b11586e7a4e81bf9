"""Launchers, and the way to the collector, across hosts."""

import json
import os
import shlex
import signal
import ssl
import urllib.request

import pytest

from tests.harness.lab import MPIS, PREFIX, RANKTAP, build, mpirun, until
from tests.harness.profile import ring_peers

on_each_launcher = pytest.mark.parametrize("mpi", [*MPIS, "openmpi5"])


def nodes_of(profile):
    return [rank["node"] for rank in profile["ranks"]]


@on_each_launcher
def test_a_linked_program_uses_the_tree_by_itself_and_a_proxy_is_ignored(lab, cluster, mpi):
    for name in ("http_proxy", "https_proxy", "grpc_proxy"):
        lab.env[name] = lab.env["OMPI_" + name] = "http://127.0.0.1:9"
    job = lab.start([*cluster.launcher(mpi), "-n", 2, build("ring.c", mpi, link=True)])
    lab.until(lambda profile: profile.job["windows_by_tree"] >= 10)
    laps = lab.finish(job)
    profile = lab.profile()
    assert nodes_of(profile) == ["a", "b"]
    assert profile.peers() == ring_peers(2, laps)
    assert abs(profile["ranks"][0]["seconds"] - profile["ranks"][1]["seconds"]) < 60
    assert profile.job["mpi_library"].startswith("MPICH V" if mpi == "mpich" else "Open MPI v")


@on_each_launcher
def test_an_mpmd_line_with_the_users_own_variables_and_preload(lab, cluster, mpi):
    check = [
        "sh",
        "-c",
        'grep -q libz.so /proc/self/maps && test "$MINE" = 1 && exec "$0" well',
        build("ending.c", mpi),
    ]
    own = (
        ["-x", "MINE=1", "-x", "LD_PRELOAD=libz.so.1"]
        if mpi != "mpich"
        else ["-env", "MINE", "1", "-env", "LD_PRELOAD", "libz.so.1"]
    )
    profile = lab.measure(
        [*cluster.launcher(mpi), *own, "-n", 1, *check, ":", *own, "-n", 1, *check],
        "--name",
        "it's $mine",
    )
    assert (nodes_of(profile), profile.calls("Barrier"), profile.job["name"]) == (
        ["a", "b"],
        102,
        "it's $mine",
    )


def test_hydra_told_to_pass_on_nothing(lab, cluster):
    profile = lab.measure(
        [*cluster.launcher("mpich"), "-genvnone", "-n", 2, build("ending.c", "mpich"), "well"]
    )
    assert nodes_of(profile) == ["a", "b"]


def test_open_mpi_still_finds_a_program_in_the_current_folder(lab):
    (lab.folder / "here").symlink_to(build("ending.c"))
    assert lab.measure(mpirun("openmpi", 2, "here", "well")).job["program"] == "here well"


def test_open_mpi_ranks_keep_their_environment(lab):
    lab.env["BASH_FUNC_module%%"] = "() { echo module; }"
    lab.env["BASH_ENV"] = str(lab.folder / "noisy")
    (lab.folder / "noisy").write_text("echo noise")
    lines = lab.run(mpirun("openmpi", 1, "env")).stdout.splitlines()
    assert "BASH_FUNC_module%%=() { echo module; }" in lines
    assert "noise" not in lines
    assert (
        lab.run(["env", "-u", "OMPI_RANKTAP_SCRIPT", *mpirun("openmpi", 1, "echo", "a  b")]).stdout
        == "a  b\n"
    )


def test_each_job_of_a_script_is_its_own(lab, mpi):
    line = shlex.join(map(str, mpirun(mpi, 2, build("ending.c", mpi), "well")))
    lab.run(["sh", "-c", f"{line}; {line} & {line}; wait"])
    assert [lab.profile(job["id"]).calls("Barrier") for job in lab.json("jobs")] == [102] * 3


def test_run_behind_the_launcher_journals_and_starts_no_collector(lab, cluster, mpi):
    lab.call(
        [
            *cluster.launcher(mpi),
            "-n",
            2,
            RANKTAP,
            "run",
            "--home",
            lab.home,
            "--",
            build("ending.c", mpi),
            "well",
        ]
    )
    assert not lab.processes("ranktap")
    profile = lab.profile()
    assert (profile.job["state"], nodes_of(profile), profile.calls("Barrier")) == (
        "finished",
        ["a", "b"],
        102,
    )


def test_a_job_that_began_with_only_the_variables_appears_with_its_history(lab, cluster, mpi):
    line = shlex.join(map(str, [*cluster.launcher(mpi), "-n", 2, build("ring.c", mpi)]))
    job = lab.spawn(["sh", "-c", f'eval "$({RANKTAP} env --period 100ms)"; exec {line}'])
    until(lambda: sum(path.stat().st_size > 10_000 for path in lab.home.glob("journals/*")) == 2)
    assert not lab.processes("ranktap")
    assert lab.profile().job["state"] == "running"
    laps = lab.finish(job)
    assert lab.whole_profile().peers() == ring_peers(2, laps)


def test_the_variables_for_apptainer_work_in_a_clean_environment(lab):
    script = (
        f'eval "$({RANKTAP} env --name boxed)";'
        'echo "$APPTAINER_BIND"; env | sed -n "s/^APPTAINERENV_//p"'
    )
    binds, *variables = lab.call(["sh", "-c", script]).stdout.splitlines()
    assert binds.split(",") == [str(PREFIX), str(lab.home)]
    lab.call(
        ["env", "-i", f"TEST_LAB={lab.folder}", *variables, build("ending.c", "mpich"), "well"]
    )
    assert lab.profile("boxed").calls("Barrier") == 51


@on_each_launcher
def test_a_node_without_the_library_runs_unmeasured_with_a_notice(lab, cluster, mpi):
    cluster.hosts["b"].hide(PREFIX)
    result = lab.run([*cluster.launcher(mpi), "-n", 2, build("ending.c", mpi), "well"])
    assert ("cannot be preloaded" if mpi == "mpich" else "b is not measured") in result.stderr
    assert nodes_of(lab.profile()) == ["a"]


def test_without_a_shared_home_a_connection_file_names_the_collector(lab, cluster):
    lab.ranktap("serve")
    (lab.folder / "copied.json").write_text(
        json.dumps({**lab.connection(), "host": "not-a-name.invalid"})
    )
    for node in "ab":
        cluster.hosts[node].hide(lab.home)
    command = [*cluster.launcher("openmpi"), "-n", 2, build("ending.c"), "well"]
    assert "no rank was measured" in lab.run(command).stderr
    job = lab.start([*command[:-2], build("ring.c")], "--collector", "copied.json")
    lab.until(lambda profile: nodes_of(profile) == ["a", "b"])
    laps = lab.finish(job)
    assert lab.profile().peers() == ring_peers(2, laps)


def test_another_login_node_asks_the_collector_and_succeeds_it(lab, cluster):
    job = lab.start([*cluster.launcher("openmpi"), "-n", 2, build("ring.c")])
    lab.until(lambda profile: profile.calls("Recv"))
    cluster.on("login2")
    first = lab.json("status")
    assert first["host"] == "login"
    assert first["ssh"].startswith(
        f"ssh -N -L {lab.connection()['http_port']}:127.0.0.1:{lab.connection()['http_port']} "
    )
    assert first["ssh"].endswith("@login")
    assert "on login already owns" in lab.ranktap("serve", status=1).stderr

    os.kill(first["pid"], signal.SIGKILL)
    assert lab.profile().job["state"] == "running"
    second = lab.json("status")
    assert (second["host"], second["url"]) == ("login2", first["url"])
    laps = lab.finish(job)
    assert lab.whole_profile().peers() == ring_peers(2, laps)


def test_only_tls_is_offered_to_other_hosts(lab, cluster):
    lab.ranktap("serve")
    listening = [
        line.split()[3].rsplit(":", 1) for line in lab.call(["ss", "-Hltn"]).stdout.splitlines()
    ]
    assert [int(port) for address, port in listening if "127.0.0.1" not in address] == [
        lab.connection()["tls_port"]
    ]


def test_the_page_speaks_https_off_loopback(lab):
    lab.ranktap("serve", "--listen", "0.0.0.0")
    connection = lab.connection()
    assert connection["url"].startswith("https://")
    trust = ssl.create_default_context(cadata=connection["certificate"])
    trust.check_hostname = False
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
    )
    assert (
        b"<html"
        in opener.open(
            f"https://127.0.0.1:{connection['http_port']}/?token={connection['token']}"
        ).read()
    )


def test_a_running_job_moves_to_another_collector(lab):
    other = lab.folder / "other"
    lab.ranktap("serve", "--home", other)
    job = lab.start(mpirun("openmpi", 2, build("ring.c")))
    lab.until(lambda profile: profile.calls("Recv"))
    assert "has the job now" in lab.ranktap("move", "last", lab.home, status=1).stderr
    lab.ranktap("move", "last", other / "collector.json")
    assert lab.profile().job["state"] == "moved"
    laps = lab.finish(job)
    lab.env["RANKTAP_COLLECTOR"] = str(other / "collector.json")
    assert (lab.profile().job["state"], lab.profile().peers()) == ("finished", ring_peers(2, laps))
    assert "is not running here" in lab.ranktap("move", "last", lab.home, status=1).stderr


def test_the_doctor_names_what_is_wrong_on_which_node(lab, cluster, mpi):
    def verdict(status):
        return " ".join(
            lab.ranktap(
                "doctor", "--", *cluster.launcher(mpi), "-n", 2, status=status
            ).stdout.split()
        )

    assert verdict(0).startswith("ok a, b:")
    cluster.block(lab.connection()["tls_port"])
    assert verdict(0).startswith("warn a, b: Figures will go by journals")
    cluster.unblock()
    cluster.hosts["b"].hide(lab.home)
    assert verdict(1).startswith("FAIL b: Figures have no way out")
    cluster.hosts["b"].sh(f"umount {lab.home}; mount --bind /dev/null {PREFIX}/lib/libranktap.so")
    assert verdict(1).startswith("FAIL b: b cannot load")
