"""Roles, phases and threads in real jobs. tests/scorecard has their simulated variations."""

import pytest

from tests.harness.lab import build, mpirun

UNEVEN = ("straggler", "imbalance")
pytestmark = pytest.mark.alone
mpis = pytest.mark.parametrize("mpi", ["openmpi", pytest.param("mpich", marks=pytest.mark.full)])


def played(lab, mpi, ranks, way, seconds):
    profile = lab.measure(mpirun(mpi, ranks, build("roles.c", mpi, link=True), way, seconds))
    return profile, [row for row in profile["findings"] if row["kind"] in UNEVEN]


@mpis
def test_sleep_between_polls_is_waiting(lab, mpi):
    profile, (finding,) = played(lab, mpi, 3, "polling", 3)
    assert (finding["kind"], finding["ranks"]) == ("imbalance", [0])
    master, *workers = profile["ranks"]
    assert master["polling_seconds"] == 0
    assert all(2 * rank["polling_seconds"] > rank["seconds"] for rank in workers)
    assert profile.job["verdict"].startswith("Unbalanced: rank 0")


@mpis
def test_a_server_that_mostly_waits_is_no_imbalance(lab, mpi):
    profile, findings = played(lab, mpi, 3, "server", 4)
    assert findings == []
    assert "Unbalanced" not in profile.job["verdict"]


@mpis
def test_a_part_that_the_other_waits_for_is_blamed(lab, mpi):
    _, (finding,) = played(lab, mpi, 4, "coupled", 6)
    assert (finding["kind"], finding["ranks"]) == ("imbalance", [2, 3])
    assert "another role" in finding["text"]


@mpis
def test_a_passing_straggler_has_its_own_stretch(lab, mpi):
    profile, (finding,) = played(lab, mpi, 2, "passing", 10.5)
    assert (finding["kind"], finding["ranks"]) == ("straggler", [1])
    # The job's own history says in which periods rank 0 mostly waited.
    waits = [int(step.get("index", 0)) / 10 for step in lab.timeline() if step["mean"][0] > 0.15]
    inside = [at for at in waits if 3 < at < 7.5]
    assert finding["began_seconds"] == pytest.approx(inside[0], abs=0.5)
    assert finding["ended_seconds"] == pytest.approx(inside[-1], abs=0.5)
    assert "held the others up" in profile.job["verdict"]


def test_a_region_in_threads_cannot_save_more_than_the_run(lab):
    profile, _ = played(lab, "openmpi", 2, "threads", 1)
    heavy, light = (
        profile.total("inclusive_seconds", "regions", rank=rank, path=["kernel"]) for rank in (0, 1)
    )
    assert heavy > 2 * profile.job["seconds"]
    saving = profile.row("efficiencies", region="kernel")["imbalance_seconds"]
    assert 0 < saving < min((heavy - light) / 4, profile.job["seconds"] / 2)
