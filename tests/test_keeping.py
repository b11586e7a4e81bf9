"""--keep, and the space that comes back."""

import json

from tests.harness.lab import GENERATOR, until
from tests.harness.wire import Wire


def simulate(lab):
    shape = ["--nodes=1", "--ranks_per_node=16", "--regions=50", "--periods=1000"]
    output = lab.call(
        [GENERATOR, "--home", lab.home, *shape, "--periods_at_once=100", "--simulated_time"]
    )
    return json.loads(output.stdout.splitlines()[0])["job"]


def bytes_on_disk(lab):
    return sum(file.stat().st_size for file in lab.home.glob("store.sqlite*"))


def notices(lab):
    return "\n".join(lab.json("status")["health"]["notices"])


def test_a_store_is_coarsened_before_jobs_go_and_says_so(lab):
    lab.ranktap("serve")
    pinned, old, new = (simulate(lab) for _ in range(3))
    lab.ranktap("label", pinned, "pinned=yes")
    profile = lab.profile(old)
    lab.ranktap("stop")
    limit = bytes_on_disk(lab) * 9 // 10

    lab.ranktap("serve", "--keep", f"{limit / 1000}kB")
    assert f"coarsened the history of simulated ({old}) to stay" in until(lambda: notices(lab))
    assert bytes_on_disk(lab) < limit
    assert lab.profile(old)["regions"] == profile["regions"]
    wire = Wire(lab.connection())
    assert wire.total(old, "time_ns") == 16 * 1000 * 10**9
    assert [wire.GetTimeline(job=job, max_steps=1024).step_ns for job in (pinned, old, new)] == [
        10**9,
        8 * 10**9,
        10**9,
    ]
    lab.ranktap("stop")

    lab.ranktap("serve", "--keep", "100kB")
    assert f"removed simulated ({old})" in until(lambda: notices(lab))
    assert [job["id"] for job in lab.json("jobs")] == [new, pinned]
    until(lambda: "what is left runs, is pinned or is the newest" in lab.ranktap("status").stdout)
    assert f"removed simulated ({old})" in (lab.home / "collector.log").read_text()


def test_a_collector_that_a_command_starts_keeps_to_the_last_limit(lab):
    lab.ranktap("serve", "--keep", "1s")
    lab.ranktap("stop")
    assert lab.json("jobs") == []
    simulate(lab)
    assert "older than 1.00 s" in until(lambda: notices(lab))
    assert lab.json("jobs") == []


def test_a_remembered_limit_that_was_edited_is_understood_or_refused(lab):
    lab.ranktap("serve")
    lab.ranktap("stop")
    remembered = lab.home / "serve.conf"
    remembered.write_text("# Room for all.\nkep=5GB\n")
    assert "serve.conf: line 2 must begin with keep=" in lab.ranktap("jobs", status=1).stderr
    assert "kep=5GB" in remembered.read_text()
    remembered.write_text("\ufeffKeep = 5GB\r\n")
    lab.ranktap("jobs")
    assert remembered.read_text() == "keep=5GB\n"


def test_removing_a_job_gives_its_space_back(lab):
    lab.ranktap("serve")
    job = simulate(lab)
    before = bytes_on_disk(lab)
    lab.ranktap("rm", job)
    assert bytes_on_disk(lab) < before / 10
