"""A metric that a newer agent's source adds goes through the store to every reader, by its name."""

import csv
import io

import pytest

from tests.harness.browser import table, texts, visit
from tests.harness.wire import Node, Wire, refusal
from tests.test_api import fetch

JOB = "0123456789ab"
PERIODS = 20


@pytest.fixture
def wire(lab):
    """Each second, rank r uses r + 1 joules, and its peak of watts rises by as many."""
    lab.ranktap("serve")
    wire = Wire(lab.connection())
    for rank in (0, 1):
        node = Node(wire, JOB, rank, ranks=2)
        for period in range(PERIODS):
            so_far = (period + 1) * (rank + 1)
            totals = {"time_ns": (period + 1) * 10**9, "joules": so_far, "peak_watts": so_far}
            state = "FINISHED" if period == PERIODS - 1 else "RUNNING"
            about = {"rank": rank, "node": f"n{rank}", "state": state, "totals": totals}
            node.send(
                period,
                vitals={"time_ns": 10**9, "joules": rank + 1, "peak_watts": so_far},
                snapshots=[{"revision": period + 1, "rank": about}],
            )
        node.close()
    lab.until(lambda profile: profile.job["state"] == "finished")
    return wire


def test_in_the_api(wire):
    totals = wire.GetJob(job=JOB).totals
    assert (totals["joules"].total, totals["peak_watts"].total) == (60, 40)
    assert wire.total(JOB, "joules", max_steps=1) == 60
    assert wire.total(JOB, "peak_watts", max_steps=1) == 40
    ranks = wire.ListRanks(job=JOB, order_by="joules desc").ranks
    assert [rank.rank for rank in ranks] == [1, 0]
    timeline = wire.GetTimeline(job=JOB, metric="joules")
    assert timeline.metrics[-2:] == ["joules", "peak_watts"]
    assert [step.bands for step in timeline.steps] == [[1, 2]] * PERIODS


def test_another_job_does_not_get_it(lab, wire):
    Node(wire, "ba9876543210").send(0)
    assert "joules" not in wire.GetTimeline(job="ba9876543210").metrics
    assert refusal(wire.GetSeries, job="ba9876543210", metrics=["joules"])[0] == "INVALID_ARGUMENT"


def test_in_the_exports_and_after_a_restart(lab, wire):
    assert f'ranktap_job_added_total{{id="{JOB}",name="made-up",metric="joules"}} 60' in fetch(
        lab, "metrics"
    )
    lab.ranktap("stop")
    profile = lab.profile()
    assert [(row["joules"], row["peak_watts"]) for row in profile["ranks"]] == [(20, 20), (40, 40)]
    assert [row["joules"] for row in profile["series"]] == [3] * PERIODS
    text = lab.ranktap("export", "--format", "csv", "--table", "ranks").stdout
    assert [row["joules"] for row in csv.DictReader(io.StringIO(text))] == ["20", "40"]


def test_on_the_page(lab, wire, browser):
    lab.ranktap("export", "-o", "job.html")
    browser.get((lab.folder / "job.html").as_uri())
    visit(browser, f"/jobs/{JOB}/ranks?vital=joules")
    assert "joules, by rank" in texts(browser, "#heat h2")[0]
    assert [row["joules"] for row in table(browser, "#rank-list table")] == ["1/s", "2/s"]
