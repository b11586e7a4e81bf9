"""Two runs, or two stretches of one, side by side."""

import json
import os
import re

import pytest

from tests.harness.browser import table, texts, visit
from tests.harness.lab import build, mpirun


def paced(lab, name, ranks, pause_ms, *flags, before=()):
    """Twenty steps, whose region `work` sleeps; or burns, for a negative pause."""
    command = mpirun("openmpi", ranks, *before, build("paced.c", link=True), pause_ms)
    return lab.run(command, "--name", name, *flags, status=None)


def compared(lab, *words):
    return json.loads(lab.ranktap("compare", *words, "--json").stdout)


@pytest.mark.alone
def test_whole_runs_compare_by_wall_time_and_gate_ci(lab):
    paced(lab, "quick", 2, 10, "-o", "quick.ranktap")
    paced(lab, "slow", 1, 100)
    quick, slow = (lab.profile(name) for name in ("quick", "slow"))
    result = compared(lab, "slow", "quick")
    speed_up = slow.job["seconds"] / quick.job["seconds"]
    assert (result["speedUp"], result["efficiency"]) == pytest.approx((speed_up, speed_up / 2))
    top = result["changes"][0]
    assert (top["name"], top["aCalls"], top["bCalls"]) == ("step/work", 20, 20)
    assert top["bNs"] == pytest.approx(
        1e9 * quick.total("exclusive_seconds", "regions", path=["step", "work"]) / 2
    )
    assert compared(lab, "slow", "quick.ranktap") == result

    text = lab.ranktap("compare", "slow", "quick", "--fail-over", "5%").stdout
    assert "From 1 to 2 ranks the speed-up is" in " ".join(text.split())
    assert "MPI_Allreduce at paced.c" in text
    assert max(map(len, text.splitlines())) <= 100
    assert (
        "% slower than A"
        in lab.ranktap("compare", "quick", "slow", "--fail-over", " 5 ", status=1).stderr
    )
    lab.ranktap("compare", "quick", "slow", "--fail-over", "9000%")


@pytest.mark.alone
def test_it_tells_of_a_change_in_load_balance(lab):
    (lab.folder / "stop").touch()
    for way in ("straggler", "even"):
        lab.run(mpirun("openmpi", 2, build("faults.c", link=True), way), "--name", way)
    assert "Load balance went from" in lab.ranktap("compare", "straggler", "even").stdout
    assert "Load balance" not in lab.ranktap("compare", "even", "even").stdout


def test_errors_exit_with_2(lab):
    paced(lab, "whole", 1, 10)
    lab.run(mpirun("openmpi", 2, build("ending.c"), "abort"), "--name", "cut", status=None)
    raising = ["/usr/bin/python3", "-c", "from mpi4py import MPI; 1 / 0"]
    result = lab.run(mpirun("openmpi", 1, *raising), "--name", "raised", status=1)
    assert "finished, but its command exited with 1" in result.stderr
    for words, phrase in [
        (["whole", "nothing"], 'no job is called "nothing"'),
        (["whole"], "needs another JOB"),
        (["whole", "raised", "--fail-over", "5%"], "failed"),
        (["whole", "whole", "--fail-over", "much"], "not a percentage"),
        (["whole", "cut", "--fail-over", "5%"], "is aborted"),
        (["whole@1h..2h", "whole"], "whole@1h..2h: job"),
        (["whole@2s..1s", "whole"], "end after it begins"),
        (["whole@soon..", "whole"], '"soon" is not a duration'),
    ]:
        assert phrase in lab.ranktap("compare", *words, status=2).stderr


@pytest.mark.alone
def test_stretches_compare_by_rate_without_sites(lab):
    job = lab.start(mpirun("openmpi", 1, build("inside.c"), "loop"), "--name", "a@b")
    lab.until(lambda profile: profile.job["seconds"] > 1.5)
    (lab.folder / "slow").touch()
    change = lab.profile().job["seconds"]
    lab.until(lambda profile: profile.job["seconds"] > change + 2)
    lab.finish(job)
    stretches = ["a@b@..1.2s", f"a@b@{change + 0.3}.."]
    result = compared(lab, *stretches)
    assert result["basis"] == "RATE"
    assert result["step"].startswith("call of MPI_Allreduce at inside.c")
    changes = {change["name"]: change for change in result["changes"]}
    assert all(change["kind"] != "KIND_SITE" for change in changes.values())
    assert changes["MPI_Sendrecv_replace"]["bCalls"] == pytest.approx(10, rel=0.1)
    for side in "ab":
        assert sum(change.get(f"{side}Ns", 0) for change in changes.values()) == pytest.approx(
            result[side]["timeNs"], rel=0.01
        )
    assert result["b"]["timeNs"] >= 30e6
    assert "for each call of MPI_Allreduce" in lab.ranktap("compare", *stretches).stdout


@pytest.mark.alone
def test_it_warns_of_a_run_that_had_less_of_the_cpu(lab):
    paced(lab, "alone", 1, -20)
    paced(lab, "crowded", 4, -20, before=["taskset", "-c", min(os.sched_getaffinity(0))])
    assert "Warning: B had less of the CPU" in lab.ranktap("compare", "alone", "crowded").stdout
    assert "warnings" not in compared(lab, "alone", "alone")


def solver(ranks, *words, flags=()):
    return mpirun("openmpi", ranks, build("solver.c", "openmpi", *flags), *words)


@pytest.mark.alone
def test_an_unfinished_run_goes_by_its_outer_step_on_the_page_too(lab, browser):
    lab.run(solver(1, 40, 3), "--name", "good")
    job = lab.start(solver(1, 0, 9), "--name", "cut")
    lab.until(lambda profile: profile.job["seconds"] > 3, "cut")
    job.terminate()
    job.result(None)
    lab.until(lambda profile: profile.job["state"] == "aborted")
    result = compared(lab, "good", "cut")
    assert result["basis"] == "RATE"
    assert result["speedUp"] == pytest.approx(4 / 10, rel=0.15)
    assert [
        re.match(r"B did not|The step is a guess|The steps differ", each)[0]
        for each in result["warnings"]
    ] == ["B did not", "The step is a guess", "The steps differ"]
    assert result["verdict"] in " ".join(lab.ranktap("compare", "good", "cut").stdout.split())
    browser.get(lab.json("status")["url"])
    visit(browser, "#/compare?a=good&b=cut")
    assert texts(browser, "#verdict, .warning") == [result["verdict"], *result["warnings"]]


def test_sites_that_have_moved_are_matched_and_listed_once(lab, browser):
    lab.run(solver(1, 3, 2), "--name", "before")
    lab.run(solver(1, 3, 2, flags=["-DMOVED"]), "--name", "after")
    browser.get(lab.json("status")["url"])
    visit(browser, "#/compare?a=before&b=after")
    rows = [row for row in table(browser, "#changes") if "Allreduce" in row["What"]]
    assert {row["What"]: (row["Calls in A"], row["Calls in B"]) for row in rows} == {
        "MPI_Allreduce at solver.c:104 main": ("6", "6"),
        "MPI_Allreduce at solver.c:107 main": ("3", "3"),
    }
