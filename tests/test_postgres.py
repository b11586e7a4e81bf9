"""Collectors on a real PostgreSQL server."""

import json
import os
import signal

import pytest

from tests.harness.lab import OWN_NODE, TOP, Lab, build, mpirun, until
from tests.harness.profile import ring_peers
from tests.harness.wire import Wire


@pytest.mark.parametrize("folder", ["store", "query", "totals", "auth"])
def test_the_store_tests_pass_here_too(lab, postgres, folder):
    lab.env["TEST_POSTGRES"] = postgres.uri
    lab.call([TOP / "bazel-bin/server" / folder / "test"])
    assert "CREATE SCHEMA test_" in postgres.dump()


@pytest.fixture
def second(lab, postgres, tmp_path_factory):
    """The lab of another collector, on the same database as that of `lab`."""
    with Lab(tmp_path_factory.mktemp("lab")) as second:
        for each in (lab, second):
            each.ranktap("serve", "--store", postgres.uri)
        until(lambda: lab.connection().get("peers"))
        yield second


def start_ring(lab):
    job = lab.start(mpirun("openmpi", 2, *OWN_NODE, build("ring.c")))
    lab.until(lambda profile: len(profile["ranks"]) == 2)
    return job


def await_periods(lab):
    wire = Wire(lab.connection())
    before = wire.GetJob(job="last").periods
    until(lambda: wire.GetJob(job="last").periods > before + 5)


def test_any_collector_answers_for_a_job_and_takes_over_its_agents(lab, second):
    lab.ranktap("token", "add", "ada")
    lab.env["RANKTAP_COLLECTOR"] = str(lab.folder / "ada.json")
    job = start_ring(lab)
    assert "ring.c" in second.ranktap("stacks").stdout
    assert second.json("status")["health"]["streams"] == 0

    os.kill(lab.connection()["pid"], signal.SIGKILL)
    until(lambda: second.json("status")["health"]["streams"] == 2)
    await_periods(second)
    laps = lab.finish(job)
    assert second.whole_profile().peers() == ring_peers(2, laps)
    assert [(job["user"], job["state"]) for job in lab.json("jobs")] == [("ada", "finished")]


def test_a_move_reaches_the_nodes_that_report_to_another_collector(lab, second):
    other = lab.folder / "other"
    lab.ranktap("serve", "--home", other)
    job = start_ring(lab)
    second.ranktap("move", "last", other / "collector.json")
    assert lab.profile().job["state"] == "moved"
    laps = lab.finish(job)
    lab.env["RANKTAP_COLLECTOR"] = str(other / "collector.json")
    assert (lab.profile().job["state"], lab.profile().peers()) == ("finished", ring_peers(2, laps))


def test_a_crash_of_the_database_loses_nothing(lab, postgres):
    lab.ranktap("serve", "--store", postgres.uri)
    job = start_ring(lab)
    postgres.crash()
    until(lambda: "PostgreSQL" in lab.json("status")["health"]["failure"])
    postgres.start()
    await_periods(lab)
    laps = lab.finish(job)
    assert lab.whole_profile().peers() == ring_peers(2, laps)
    assert not (lab.home / "store.sqlite").exists()


def test_an_archive_moves_a_job_from_sqlite_whole(lab, postgres):
    lab.ranktap("import", TOP / "tests/samples/version-1.ranktap")
    before = lab.ranktap("export").stdout
    lab.ranktap("export", "-o", "job.ranktap")
    lab.ranktap("stop")
    lab.ranktap("serve", "--store", postgres.uri)
    assert lab.json("jobs") == []
    lab.ranktap("import", "job.ranktap")
    assert lab.ranktap("export").stdout == before


def test_the_database_holds_no_secret(lab, postgres, second):
    lab.ranktap("token", "add", "ada")
    dump = postgres.dump()
    assert b"ada".hex() in dump
    for connection in (
        lab.connection(),
        second.connection(),
        json.loads((lab.folder / "ada.json").read_text()),
    ):
        assert connection["token"].encode().hex() not in dump


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("postgresql://ada:hunter2@/jobs?host=/nowhere", "/nowhere"),
        ("postgresql://ada:hunter2@[/jobs", "not a connection URI"),
        ("mysql://ada:hunter2@localhost", "must begin with postgresql://"),
    ],
)
def test_a_wrong_address_is_named_without_its_password(lab, uri, cause):
    result = lab.ranktap("serve", "--store", uri, status=None)
    assert result.returncode != 0 and cause in result.stderr and "hunter2" not in result.stderr
    assert lab.json("jobs") == []  # The home has not remembered it.
