"""A signal reaches the command once, and a job that is ended from outside blames nobody."""

import os
import signal

import pytest

from tests.harness.lab import OWN_NODE, RANKTAP, build, mpirun, until

# It writes down each signal, and leaves at SIGUSR2. Blocked, none can be lost in a handler.
LISTENER = """
import os, signal, sys
signals = {signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
if len(sys.argv) > 1:
    os.setpgid(0, 0)
with open("heard", "w", buffering=1) as heard:
    while (number := signal.sigwait(signals)) != signal.SIGUSR2:
        print(number.name, file=heard)
sys.exit(42)
"""


def start_listener(lab, *arguments):
    job = lab.start(["/usr/bin/python3", "-c", LISTENER, *arguments], start_new_session=True)
    until(lambda: (lab.folder / "heard").exists() and lab.processes("run-helper"))
    return job


def heard_by(lab, job):
    """run passes signals on in order, so any copy of an earlier one comes before the last."""
    until((lab.folder / "heard").read_text)
    job.send_signal(signal.SIGUSR2)
    job.result(42)
    return (lab.folder / "heard").read_text().split()


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_to_run_or_to_its_group_reaches_the_command_once(lab, send, sent):
    job = start_listener(lab)
    send(job.pid, sent)
    assert heard_by(lab, job) == [sent.name]


def test_so_does_one_that_is_sent_to_both_as_by_timeout(lab):
    job = start_listener(lab)
    os.kill(job.pid, signal.SIGHUP)
    os.killpg(job.pid, signal.SIGHUP)
    assert heard_by(lab, job) == ["SIGHUP"]


def test_a_command_that_has_left_the_group_still_gets_its_signal(lab):
    job = start_listener(lab, "leave")
    os.killpg(job.pid, signal.SIGHUP)
    assert heard_by(lab, job) == ["SIGHUP"]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_without_its_helper_run_still_passes_on_signals_and_status(lab, fault):
    job = start_listener(lab)
    os.kill(*lab.processes("run-helper"), fault)
    job.send_signal(signal.SIGHUP)
    until((lab.folder / "heard").read_text)
    job.send_signal(signal.SIGUSR2)
    job.result(42)


def start_hanging(lab, mpi, way, *before):
    job = lab.start(mpirun(mpi, 2, *before, build("ending.c", mpi), way), start_new_session=True)
    until((lab.folder / "hanging").exists)
    return job


def check_nobody_is_blamed(lab, job):
    assert "before any other" not in job.result(None).stderr
    # The collector judges the job a moment after it has stored the ranks' ends.
    profile = lab.until(
        lambda profile: (
            profile.job["state"] != "running"
            and all(rank["state"] == "died" for rank in profile["ranks"])
        )
    )
    assert profile.job["state"] == "aborted"
    assert [row["ranks"] for row in profile.findings("crash")] == [[]]
    return profile


@pytest.mark.parametrize("way", ["hang", "handle", "quit"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_however_its_ranks_then_end_a_signalled_job_blames_nobody(lab, mpi, way, send):
    job = start_hanging(lab, mpi, way)
    send(job.pid, signal.SIGTERM)
    assert check_nobody_is_blamed(lab, job).job["ending"] == "its command was sent SIGTERM"


@pytest.mark.parametrize(
    ("way", "sent"),
    [("hang", signal.SIGTERM), ("handle", signal.SIGTERM), ("hang", signal.SIGKILL)],
)
def test_nor_does_one_whose_launcher_alone_was_signalled(lab, mpi, way, sent):
    job = start_hanging(lab, mpi, way, *OWN_NODE)
    os.kill(*lab.processes(f"mpirun.{mpi}"), sent)
    check_nobody_is_blamed(lab, job)


def test_nor_one_that_was_killed_with_run_itself(lab, mpi):
    job = start_hanging(lab, mpi, "hang")
    os.killpg(job.pid, signal.SIGKILL)
    assert "that had started it ended" in check_nobody_is_blamed(lab, job).job["ending"]


def test_a_crash_before_the_signal_keeps_its_blame(lab):
    crashing = mpirun("openmpi", 2, build("ending.c"), "segv")
    job = lab.start(["sh", "-c", '"$@"; sleep 1.5; touch over; exec sleep 1000', "-", *crashing])
    until((lab.folder / "over").exists)
    job.terminate()
    job.result(-signal.SIGTERM)
    assert [row["ranks"] for row in lab.profile().findings("crash")] == [[1]]


def test_a_job_that_outlives_its_failed_command_is_still_running(lab):
    ring = mpirun("openmpi", 2, build("ring.c"))
    script = f'"$@" & until {RANKTAP} report >/dev/null 2>&1; do sleep 0.1; done; exit 3'
    assert "still ran" in lab.run(["sh", "-c", script, "-", *ring], status=3).stderr
    assert lab.profile().job["state"] == "running"
    (lab.folder / "stop").touch()
    lab.whole_profile()


@pytest.mark.parametrize("outside", ["a script that exits", "an ignored hang-up"])
def test_what_does_not_end_the_job_excuses_no_crash(lab, outside):
    run = [RANKTAP, "run", "--", *mpirun("mpich", 2, build("ending.c", "mpich"), "hang")]
    then = "kill -HUP $!; sleep 0.5; touch sent; wait" if "hang-up" in outside else ""
    script = f'nohup "$@" & until [ -e hanging ]; do sleep 0.1; done; {then}'
    shell = lab.spawn(["bash", "-c", script, "-", *run])
    until(lambda: (lab.folder / "sent").exists() or shell.poll() is not None)
    os.kill(lab.profile().row("ranks", rank=1)["pid"], signal.SIGABRT)
    until(lambda: not lab.processes("run-helper"))
    assert [row["ranks"] for row in lab.profile().findings("crash")] == [[1]]
