"""`ranktap attach` and `detach`, on jobs that were started without ranktap."""

import os
import signal

import pytest

from tests.harness.browser import flaws, texts, visit
from tests.harness.lab import RANKTAP, build, mpirun, until
from tests.harness.slurm import PMI
from tests.harness.unseen import attach, ended, line, stall, start_bare, stop


def bare(lab, way, ranks=3, mpi="openmpi"):
    return start_bare(lab, mpirun(mpi, ranks, build("unseen.c", mpi), way))


def test_a_hung_job_gives_its_rank_and_line(lab, mpi):
    job = bare(lab, "busy", mpi=mpi)
    listed = lab.call(["env", "PATH=/none", RANKTAP, "attach"]).stdout
    assert f"{job.pid} a launcher unseen 3 ranks" in " ".join(listed.split())
    assert "3 ranks on 1 node" in attach(lab, job.pid).stdout
    assert line("busy") in lab.ranktap("stacks").stdout

    text = stall(lab, [1])["text"]
    assert text.startswith("As estimated from outside, rank 1 on")
    assert f"at {line('busy')}; ranks 0,2 wait in MPI_Allreduce at {line('step')}" in text
    assert "observed already" in attach(lab, job.pid).stdout
    job.terminate()
    assert "while stuck" in ended(lab).job["verdict"]
    until(lambda: not lab.processes("ranktap-agent"))


def test_any_rank_leads_to_the_job_and_the_odd_call_is_blamed(lab):
    bare(lab, "odd")
    attach(lab, lab.processes("unseen")[-1], "--name", "mine")
    assert f"in MPI_Recv at {line('odd')}, while ranks 0,2" in stall(lab, [1], "mine")["text"]


@pytest.mark.parametrize("way", ["lagging", "server"])
def test_a_job_that_advances_does_not_hang(lab, way):
    job = bare(lab, way, ranks=2 if way == "lagging" else 3)
    attach(lab, job.pid, "--stall-after", "2s")
    lab.until(lambda profile: profile.job["seconds"] > 6)
    stop(lab, job)
    assert not {"stall", "crash"} & {finding["kind"] for finding in ended(lab)["findings"]}


@pytest.mark.alone
def test_time_in_mpi_is_estimated_and_the_rest_is_not_known(lab):
    job = bare(lab, "thirds", ranks=2)
    attach(lab, job.pid)
    lab.until(lambda profile: profile.job["seconds"] > 8 and profile["findings"])
    assert line("step") in lab.ranktap("top").stdout
    stop(lab, job)

    profile = ended(lab)
    assert profile.job["state"] in ("finished", "ended")
    assert (profile.job["measured_ranks"], profile.job["observed_ranks"]) == (0, 2)
    shares = [rank["mpi_seconds"] / rank["seconds"] for rank in profile["ranks"]]
    assert shares == pytest.approx([2 / 3, 0], abs=0.12)
    assert [(f["kind"], f["ranks"]) for f in profile["findings"]] == [("straggler", [1])]
    assert "estimated" in profile.job["verdict"]
    caller = profile.row("callers", rank=0, function="MPI_Allreduce")
    assert caller["frames"] == [line("step")]
    assert caller["seconds"] == pytest.approx(profile["ranks"][0]["mpi_seconds"], rel=0.1)
    assert {rank["sent_bytes"] for rank in profile["ranks"] + profile["series"]} == {None}
    assert profile["calls"] == profile["sites"] == profile["peers"] == []
    assert all("ranktap run" in rank["notices"][0] for rank in profile["ranks"])

    report = lab.ranktap("report").stdout
    assert "2 ranks observed" in report
    assert line("step") in report.partition("TIME IN MPI, BY CALLER")[2]
    for extension in ("html", "h5", "folded", "caliper.json", "trace.json", "ranktap"):
        lab.ranktap("export", "last", "-o", f"job.{extension}")
    assert lab.profile("job.ranktap")["callers"] == profile["callers"]


def test_the_page_says_what_is_not_known(lab, browser):
    attach(lab, bare(lab, "thirds", ranks=2).pid)
    lab.until(lambda profile: profile["callers"])
    browser.get(lab.json("status")["url"])
    for screen in ("", "/regions", "/now", "/ranks/0", "/mpi"):
        visit(browser, f"#/jobs/last{screen}")
        assert "Only observed from outside: 2 ranks" in texts(browser, "#observed")[0]
        assert flaws(browser) == []
    assert line("step") in texts(browser, "#callers")[0]
    visit(browser, "#/jobs/last/ranks")
    assert "not known" in texts(browser, "#ranks")[0]


@pytest.mark.parametrize("way", ["detach", signal.SIGTERM, signal.SIGKILL])
def test_the_job_outlives_its_observer_and_can_be_attached_again(lab, way):
    job = bare(lab, "thirds", ranks=2)
    attach(lab, job.pid, "--name", "first")
    if way == "detach":
        lab.ranktap("detach", "first")
    else:
        os.kill(*lab.processes("ranktap-agent"), way)
    until(lambda: not lab.processes("ranktap-agent"))
    if way != signal.SIGKILL:
        first = ended(lab, "first")
        assert (first.job["state"], first["findings"]) == ("detached", [])

    attach(lab, job.pid, "--name", "second")
    assert stop(lab, job).stderr == ""
    assert ended(lab, "second").job["id"] != lab.profile("first").job["id"]


def test_a_crash_names_its_rank_where_the_kernel_tells(lab):
    job = bare(lab, "crash")
    attach(lab, job.pid)
    (lab.folder / "go").touch()
    job.result(status=None)
    profile = lab.until(lambda profile: not profile.rows("ranks", state="running"))
    blamed = [finding["ranks"] for finding in profile.rows("findings", kind="crash")]
    if profile.row("ranks", rank=1)["state"] == "ended":
        assert blamed in ([], [[]])
    else:
        assert blamed == [[1]]


def test_a_job_with_the_library_is_not_observed_twice(lab):
    job = lab.start(mpirun("openmpi", 2, build("unseen.c"), "thirds"))
    lab.until(lambda profile: profile.job["measured_ranks"] == 2)
    assert "measures it already" in attach(lab, job.pid).stdout
    assert "not attached" in lab.ranktap("detach", "last", status=1).stderr
    stop(lab, job)
    assert len(lab.json("jobs")) == 1


def test_without_perf_events_it_names_the_obstacle_and_claims_nothing(lab):
    job = bare(lab, "busy")
    lab.call([build("without_perf.c", None), RANKTAP, "attach", job.pid, "--period", "200ms"])
    profile = lab.until(lambda profile: profile.job["seconds"] > 2)
    assert "cannot be seen" in profile.job["verdict"]
    for rank in profile["ranks"]:
        assert rank["mpi_seconds"] is None
        assert rank["cpu_seconds"] > 0
        assert "perf events are forbidden" in rank["notices"][1]


def test_what_is_no_job_of_ours_is_refused(user):
    def refusal(target):  # With no Slurm in reach.
        return user.call(["env", "PATH=/none", user.program, "attach", target], status=1).stderr

    assert "another user's" in refusal(1)
    sleeper = user.spawn(["sleep", 60])
    until(lambda: user.processes("sleep"))
    assert "is no rank" in refusal(sleeper.pid)
    assert "there is no process" in refusal(2**22 + 1)
    assert "is not the id of" in refusal("melt")


def test_the_launchers_other_nodes_are_reached_as_it_reached_them(lab, cluster, mpi):
    start_bare(lab, [*cluster.launcher(mpi), "-n", 2, build("unseen.c", mpi), "busy", "-host", "c"])
    said = attach(lab, *lab.processes(f"mpirun.{mpi}")).stderr
    assert "no agent" not in said  # The last flag is the program's.
    assert "rank 1 on b has been computing" in stall(lab, [1])["text"]
    assert [rank["node"] for rank in lab.profile()["ranks"]] == ["a", "b"]


def test_the_same_command_on_each_node_makes_one_job(lab, cluster):
    start_bare(lab, [*cluster.launcher("openmpi"), "-n", 2, build("unseen.c"), "busy"])
    lab.ranktap("serve")
    cluster.rsh.unlink()
    said = []
    for pid in lab.processes("unseen"):
        cluster.on(cluster.host_of(pid))
        said.append(attach(lab, pid).stdout)
    assert "only 1 of 2 ranks" in said[0]
    assert "2 ranks on 2 nodes" in said[1]
    assert line("busy") in stall(lab, [1])["text"]


def test_a_plain_user_attaches_by_slurm_id_to_a_hung_job_on_two_nodes(user, users_slurm, mpi):
    program = user.own(build("unseen.c", mpi))
    batch = users_slurm.sbatch(f"srun {PMI[mpi]} {program} busy", "-N2")
    until((user.folder / "started").exists)
    assert f"{batch} a Slurm job" in " ".join(user.ranktap("attach").stdout.split())
    assert "2 ranks on 2 nodes" in attach(user, batch if mpi == "mpich" else f"{batch}.0").stdout

    text = stall(user, [1], batch)["text"]
    assert "rank 1 on n2 has been computing" in text
    assert line("busy") in text
    user.ranktap("detach", batch)
    until(
        lambda: (
            user.call(["squeue", "-h", "--steps", "-o", "%j"]).stdout.split() == ["unseen", "batch"]
        )
    )
    assert len(user.processes("unseen")) == 2
