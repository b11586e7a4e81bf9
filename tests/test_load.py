"""The load generator, whose ranks are simulated."""

import sqlite3
from contextlib import closing

import pytest

from tests.harness.lab import GENERATOR, until
from tests.harness.wire import Wire


@pytest.mark.parametrize("way", ["tree", "notree"])
def test_a_simulated_hour_arrives_whole_and_its_straggler_is_named(lab, way):
    lab.ranktap("serve")
    shape = ["--nodes=4", "--ranks_per_node=8", "--regions=20", "--stragglers=17"]
    lab.call(
        [
            GENERATOR,
            "--home",
            lab.home,
            *shape,
            f"--{way}",
            "--period=10s",
            "--periods=360",
            "--simulated_time",
        ]
    )
    job = lab.profile().job
    assert (job["name"], job["state"], job["measured_ranks"], job["seconds"]) == (
        "simulated",
        "finished",
        32,
        3600,
    )
    assert job["windows_by_tree" if way == "tree" else "windows_straight"] == 4 * 360
    assert job["verdict"].startswith("Unbalanced: rank 17 on")


def answers(lab):
    wire = Wire(lab.connection())
    return [
        wire.ListRows(job="last", kinds=["KIND_REGION", "KIND_NAME", "KIND_FUNCTION"]),
        wire.ListRanks(job="last", order_by="mpi_time_ns desc", page_size=30),
        wire.ListEfficiencies(job="last"),
        wire.GetMatrix(job="last", by_node=True),
        wire.GetTraffic(job="last"),
        wire.GetScene(job="last"),
    ]


def in_store(lab, script):
    """The first value that its last statement gives."""
    lab.ranktap("stop")
    with closing(sqlite3.connect(lab.home / "store.sqlite")) as store, store:
        *_, rows = (store.execute(sql).fetchall() for sql in script.split(";"))
    lab.ranktap("serve")
    return rows[0][0]


def test_a_large_job_of_an_older_store_gains_its_blocks_and_gives_the_same_answers(lab):
    lab.ranktap("serve")
    shape = ["--nodes=10", "--ranks_per_node=90", "--regions=5", "--stragglers=777"]
    lab.call([GENERATOR, "--home", lab.home, *shape, "--periods=3", "--simulated_time"])
    profile = lab.profile()
    before = answers(lab)
    halo = next(row for row in before[0].rows if row.name == "MPI_Sendrecv")
    assert halo.figures["sent_bytes"].total == before[4].bytes == profile.total("bytes", "peers")
    assert sum(before[3].bytes) == before[4].bytes

    older = "".join(f"DROP TABLE {name};" for name in ("blocks", "stale_blocks", "unended"))
    in_store(lab, older + "PRAGMA user_version = 4; SELECT 1")
    assert answers(lab) == before
    until(lambda: in_store(lab, "SELECT count(*) FROM blocks") == 3 * 7)
    assert answers(lab) == before
