"""Threads that work, threads that wait, and why they do."""

import os
import re

import pytest

from tests.harness.browser import flaws, table, texts, visit
from tests.harness.lab import TOP, build, mpirun, until

pytestmark = pytest.mark.alone


def measure(lab, way, policy="active", runtime="gcc", ranks=1, before=()):
    lab.env.update(OMP_WAIT_POLICY=policy, OMPI_MCA_hwloc_base_binding_policy="none")
    if runtime == "llvm":
        lab.env["OMPI_CC"] = "clang"
    source = TOP / "tests/programs/teams.c"
    lab.call(["mpicc.openmpi", "-g", "-O1", "-fopenmp", source, "-o", "teams"])
    return lab.measure(mpirun("openmpi", ranks, *before, "./teams", way, 4))


def useful_threads(profile):
    return profile.total("useful_seconds", "threads") / profile.job["seconds"]


@pytest.mark.parametrize(
    ("way", "policy", "runtime", "words"),
    [
        ("uneven", "active", "gcc", "uneven parallel work, most of all in share_out,"),
        ("uneven", "passive", "llvm", "uneven parallel work, most of all in "),
        ("serial", "passive", "gcc", "serial code, most of all in sort_alone > work,"),
        ("serial", "active", "llvm", "serial code, most of all in sort_alone > work,"),
        ("sleeping", "active", "gcc", "uneven parallel work, most of all in relax > work,"),
        ("spinning", "active", "gcc", "uneven parallel work, most of all in relax > work,"),
    ],
)
def test_idle_threads_are_found_with_their_cause(lab, way, policy, runtime, words):
    profile = measure(lab, way, policy, runtime)
    (finding,) = profile.findings("idle_threads")
    assert words in finding["text"]
    assert useful_threads(profile) == pytest.approx(1.1, abs=0.25)
    assert profile["ranks"][0]["working_threads"] == 2
    efficiency = profile.row("efficiencies", region="")
    assert efficiency["overall"] == pytest.approx(0.55, abs=0.15)
    assert (efficiency["serial"] < efficiency["thread_balance"]) == (way == "serial")


def test_even_threads_are_no_finding(lab, browser):
    profile = measure(lab, "even")
    assert profile.findings("idle_threads") == []
    assert useful_threads(profile) > 1.5
    assert re.search(r"main +1 .*\n1 +1 ", lab.ranktap("report").stdout.partition("THREADS,")[2])
    browser.get(lab.json("status")["url"])
    visit(browser, "#/jobs/last")
    assert [row["Thread"] for row in until(lambda: table(browser, "#threads"))][:2] == ["main", "1"]
    assert "Overall efficiency" in texts(browser, "#efficiency")[0]
    assert flaws(browser) == []


def test_a_share_is_the_same_in_a_table_and_in_its_history(lab, browser):
    script = (
        "import ranktap, threading, time; from mpi4py import MPI\n"
        "def work():\n  with ranktap.region('kernel'): time.sleep(2)\n"
        "for _ in range(7): threading.Thread(target=work).start()\n"
        "time.sleep(MPI.COMM_WORLD.rank * 2); MPI.COMM_WORLD.Barrier()"
    )
    lab.run(mpirun("openmpi", 2, "/usr/bin/python3", "-c", script))
    shares = [
        int(it) for it in re.findall(r" (\d+)% ", lab.ranktap("top").stdout.partition("REGIONS")[2])
    ]
    assert 80 < max(shares) <= 100
    browser.get(lab.json("status")["url"])
    visit(browser, "#/jobs/last/mpi?call=MPI_Barrier")
    in_table = until(lambda: table(browser, "#functions"))[0]["Share"]
    (in_chart,) = until(lambda: texts(browser, "#history .legend strong"))
    assert float(in_chart.strip("%")) == pytest.approx(float(in_table.strip("%")), abs=1.5)


def test_a_rank_that_holds_cores_it_never_uses_is_told_so(lab):
    lab.env.update(OMPI_MCA_hwloc_base_binding_policy="none", SLURM_JOB_ID="7")
    profile = lab.measure(["taskset", "-c", "0,1", build("account.c"), "compute", 0.5])
    assert profile.job["context"]["unused_cores"] == "1"
    assert "have no thread for: 1" in " ".join(lab.ranktap("report").stdout.split())


def test_threads_of_several_ranks_that_crowd_their_cores_are_not_called_other_processes(lab):
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    profile = measure(lab, "even", ranks=2, before=["taskset", "-c", cores])
    assert "2 ranks with 4 working threads in all share" in profile.findings("binding")[0]["text"]


def test_threads_that_share_one_core_are_all_counted(lab):
    core = min(os.sched_getaffinity(0))
    profile = measure(lab, "even", "passive", before=["taskset", "-c", core])
    assert profile.job["context"]["threads_per_rank"] == "2"
    assert "the 2 working threads of rank 0 share" in profile.findings("binding")[0]["text"]
