"""Under a login node's limits, ranktap gives up at once, says why, and runs the job."""

import os
import signal

import pytest

from tests.harness.lab import build, mpirun, until


def under(lab, limit, *words):
    return lab.spawn(["bash", "-c", f'ulimit {limit}; exec "$@"', "-", *words])


@pytest.fixture
def loner(user):
    """A user who has no other process."""
    if os.geteuid() != 0:
        pytest.skip("this machine lacks root, to become a user of its own")
    uid = 1_000_000 + os.getpid()
    os.chown(user.folder, uid, uid)
    user.prefix = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
    return user


@pytest.mark.parametrize("most", [12, 26, 60, 400])
def test_few_processes(loner, most):
    command = mpirun("mpich", 2, loner.own(build("ending.c", "mpich")), "well")
    stderr = under(loner, f"-u {most}", loner.program, "run", "--", *command).result().stderr
    if most == 400:
        assert loner.profile().calls("Barrier") == 102
    else:
        (notice,) = stderr.splitlines()
        assert f"not measured: `ulimit -u` is {most}" in notice
        assert not loner.processes()


def test_behind_a_launcher_an_agent_that_lacks_threads_keeps_a_journal(loner):
    loner.ranktap("serve")
    threads = len(os.listdir(f"/proc/{loner.connection()['pid']}/task"))
    program = loner.own(build("ending.c", "mpich"))
    command = mpirun("mpich", 1, loner.program, "run", "--", program, "well")
    under(loner, f"-u {threads + 10}", *command).result()
    assert list(loner.home.glob("journals/*"))
    assert loner.profile().calls("Barrier") == 51


@pytest.mark.parametrize("limit", ["-v 150000", "-d 150000"])
def test_little_memory(lab, limit):
    result = under(lab, limit, lab.program, "run", "--", "echo", "ran").result()
    (notice,) = result.stderr.splitlines()
    assert result.stdout == "ran\n" and f"`ulimit {limit[:2]}` is 150000" in notice
    assert "ulimit" in under(lab, limit, lab.program, "serve").result(1).stderr
    assert not lab.processes()


def test_the_least_memory_that_is_accepted_is_enough(lab):
    program = build("regions.cc", None, link=True)
    result = under(lab, "-v 393216", lab.program, "run", "--", program, "scopes").result()
    assert "finished" in result.stderr
    assert under(lab, "-v 393216", lab.program, "report").result().stdout
    pid = lab.connection()["pid"]
    assert f"process {pid}" in under(lab, "-v 70000", lab.program, "stop").result(1).stderr


def test_stop_names_a_collector_that_hung_before_it_had_started(lab):
    lab.ranktap("serve")
    pid = lab.connection()["pid"]
    os.kill(pid, signal.SIGSTOP)
    (lab.home / "collector.json").unlink()
    assert f"(process {pid})" in lab.ranktap("stop", status=1).stderr
    os.kill(pid, signal.SIGKILL)
    until(lambda: not lab.processes())
