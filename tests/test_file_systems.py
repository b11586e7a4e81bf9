"""Homes on disks that are full or damaged, or that treat locks as NFS and Lustre do."""

import errno
import fcntl
import json
import os
import signal
from pathlib import Path

import pytest

from tests.harness.cluster import Host, require_namespaces
from tests.harness.lab import build, mpirun, until


def small_job(lab, name):
    return lab.measure(mpirun("openmpi", 2, build("ending.c"), "well"), "--name", name)


@pytest.fixture
def disk(lab):
    """A host on which the home is a file system of 16 MB."""
    require_namespaces()
    host = Host(lab, "small")
    host.hide(lab.home)
    lab.prefix = host.enter
    lab.home = Path(f"/proc/{host.pid}/root{lab.home}")
    return host


def fill(disk):
    disk.sh("cat /dev/zero >>home/filler || true")


def free_bytes(lab):
    return os.statvfs(lab.home).f_bavail * os.statvfs(lab.home).f_frsize


def test_on_a_full_disk_the_notice_names_the_disk(lab, disk):
    lab.ranktap("serve")
    fill(disk)
    stderr = lab.run(mpirun("openmpi", 2, build("ending.c"), "well")).stderr
    assert "no figures reached the store" in stderr and "library" not in stderr
    assert "disk is full" in stderr or "No space left" in stderr


def test_an_output_that_holds_part_of_the_job_says_so(lab, disk):
    job = lab.start(mpirun("openmpi", 2, build("ring.c")), "--quiet", "-o", "job.json")
    lab.until(lambda profile: profile.calls("Recv"))
    fill(disk)
    until(lambda: fill(disk) or lab.json("status")["health"]["failure"])
    lab.finish(job)
    stderr = job.result().stderr
    assert "job.json, but it holds only the job's first" in stderr
    assert "disk is full" in stderr or "No space left" in stderr


@pytest.mark.parametrize("collector", ["runs", "stopped", "killed"])
def test_rm_makes_room_on_a_full_disk(lab, disk, collector):
    lab.run(mpirun("openmpi", 2, build("own_names.c", link=True), 10_000), "--name", "large")
    kept = small_job(lab, "kept")
    if collector != "runs":
        os.kill(
            lab.connection()["pid"], signal.SIGTERM if collector == "stopped" else signal.SIGKILL
        )
        until(lambda: not lab.processes("ranktap"))
    fill(disk)
    assert free_bytes(lab) == 0
    lab.ranktap("rm", "large")
    assert free_bytes(lab) > 1 << 20
    assert lab.profile("kept") == kept
    fill(disk)
    lab.ranktap("rm", "kept")
    assert lab.json("jobs") == []


@pytest.mark.parametrize("error", [errno.ENOLCK, errno.ENOSYS])
def test_where_locks_are_refused_the_lease_keeps_others_out(lab, error):
    lab.env.update(
        LD_PRELOAD=str(build("without_locks.c", None, "-shared", "-fPIC")), LOCK_ERRNO=str(error)
    )
    profile = small_job(lab, "first")
    with open(lab.home / "store.sqlite", "r+") as store:
        fcntl.lockf(store, fcntl.LOCK_EX | fcntl.LOCK_NB)  # So the collector really has none.
    assert "already owns" in lab.ranktap("serve", status=1).stderr
    lab.ranktap("stop")
    assert lab.profile() == profile


def test_the_host_whose_lock_outlives_it_is_named(lab):
    profile = small_job(lab, "first")
    lab.ranktap("stop")
    until(lambda: not lab.processes())
    (lab.home / "collector.json").write_text(
        json.dumps(lab.connection() | {"host": "login2", "pid": 7})
    )
    path = lab.home / "store.sqlite"
    whole = path.read_bytes()
    with open(path, "r+") as store:
        fcntl.lockf(store, fcntl.LOCK_EX)
        for _ in range(2):
            assert "on login2 (process 7)" in lab.ranktap("jobs", status=1).stderr
        path.unlink()  # The way out that it gives.
        path.write_bytes(whole)
        assert lab.profile() == profile


def test_a_damaged_job_is_refused_by_name_and_can_be_removed(lab):
    damaged = small_job(lab, "damaged").job["id"]
    lab.ranktap("stop")
    until(lambda: not lab.processes())
    store = lab.home / "store.sqlite"
    store.write_bytes(store.read_bytes().replace(b"MPI_Barrier", b"MPI_Carrier"))
    small_job(lab, "sound")
    for command in ("export", "report"):
        assert f"job {damaged} is damaged" in lab.ranktap(command, damaged, status=1).stderr
    assert lab.profile("sound").calls("Barrier") == 102
    lab.ranktap("rm", damaged)
    assert [job["name"] for job in lab.json("jobs")] == ["sound"]
