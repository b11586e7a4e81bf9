"""Runs on different numbers of ranks, as a study."""

import csv
import json

import pytest

from tests.harness.browser import click, flaws, reshape, save_downloads, table, texts, visit
from tests.harness.lab import until
from tests.test_compare import solver


def study(lab, *words):
    return json.loads(lab.ranktap("scaling", *words, "--json").stdout)


def test_a_study_has_the_runs_own_times_in_every_form(lab, browser):
    for name, ranks in (("s2", 2), ("s1", 1), ("s4", 4), ("s4b", 4), ("s4c", 4)):
        lab.run(solver(ranks, 20, 1), "--name", name, "-o", f"{name}.ranktap")
    jobs = {job["name"]: job for job in lab.json("jobs")}
    times = [jobs["s1"]["seconds"], jobs["s2"]["seconds"]]
    times.append(sorted(job["seconds"] for job in jobs.values() if job["ranks"] == 4)[1])
    rows = study(lab, "--filter", "name=s*")
    assert [(row["ranks"], row["runs"]) for row in rows] == [(1, 1), (2, 1), (4, 3)]
    for row, seconds in zip(rows, times, strict=True):
        speedup = times[0] / seconds
        expected = (seconds, speedup, speedup / row["ranks"])
        assert (row["seconds"], row["speedup"], row["efficiency"]) == pytest.approx(expected)
    assert study(lab, "s2.ranktap", "s1") == rows[:2]
    assert study(lab, "s1", "s2", "--weak")[1]["efficiency"] == pytest.approx(rows[1]["speedup"])
    assert sum(
        value for key, value in jobs["s2"].items() if key.endswith("_share")
    ) == pytest.approx(1)
    assert jobs["s2"]["parallel_efficiency"] == lab.profile("s2")["efficiencies"][0]["parallel"]

    def numbers(text):
        return [
            {
                key: value if key == "job" else pytest.approx(float(value))
                for key, value in row.items()
            }
            for row in csv.DictReader(text.splitlines())
        ]

    assert numbers(lab.ranktap("scaling", *jobs, "--csv").stdout) == rows
    text = lab.ranktap("scaling", *jobs).stdout
    assert max(map(len, text.splitlines())) <= 100
    assert "WHAT STOPS SCALING" in text

    browser.get(lab.json("status")["url"] + "#/?q=solver")
    click(browser, "#scale")
    assert " ".join(text.split()).startswith(texts(browser, "#verdict")[0])
    assert [row["Ranks"] for row in table(browser, "#sizes")] == ["1", "2", "4"]
    save_downloads(browser, lab.folder)
    click(browser, "//button[. = 'Save as CSV']")
    until((lab.folder / "scaling.csv").exists)
    assert numbers((lab.folder / "scaling.csv").read_text()) == rows
    for width in (390, 1440):
        reshape(browser, width, 900, True)
        visit(browser, "#/scaling?q=solver&way=weak")
        assert flaws(browser) == []


@pytest.mark.alone
def test_it_names_what_stops_scaling_and_the_last_good_size(lab):
    for ranks in (1, 2, 4):
        lab.run(solver(ranks, 40, 3), "--name", f"on{ranks}")
    text = " ".join(lab.ranktap("scaling", "on1", "on2", "on4").stdout.split())
    assert 'It keeps 70% up to 2 ranks. On 4 ranks, the most is lost in the part "asleep"' in text


def test_runs_that_cannot_count_are_left_out_with_the_reason(lab):
    lab.run(solver(1, 2, 1), "--name", "one")
    lab.run(["sh", "-c", '"$@"; exit 3', "-", *solver(2, 2, 1)], "--name", "failed", status=3)
    for words, phrase in [
        ([], "name the runs"),
        (["one"], "these are only on 1"),
        (["one", "failed"], "its command failed"),
        (["--filter", "absent"], "no job"),
        (["one", "absent"], 'no job is called "absent"'),
    ]:
        result = lab.ranktap("scaling", *words, status=None)
        assert (result.returncode > 0, phrase in result.stderr) == (True, True), result.stderr
