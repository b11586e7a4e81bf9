"""The collector and the agent under ThreadSanitizer, while all their threads have work."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.lab import OWN_NODE, PREFIX, TOP, build, mpirun, until
from tests.harness.wire import Wire

RACES = TOP / "build/races"
pytestmark = pytest.mark.full


@pytest.fixture
def reports(lab):
    """Gives what the sanitizer has found so far."""
    options = "ignore_noninstrumented_modules=1 detect_deadlocks=0 report_signal_unsafe=0"
    # gRPC hands an operation to its own threads through atomics that the sanitizer cannot see.
    (lab.folder / "ignored").write_text("race:grpc::internal::CallOpSet\n")
    paths = f"log_path={lab.folder}/race suppressions={lab.folder}/ignored"
    lab.env["TSAN_OPTIONS"] = f"{options} {paths}"
    return lambda: "".join(path.read_text() for path in lab.folder.glob("race.*"))


def test_a_race_is_reported_and_a_lock_is_seen(lab, reports):
    lab.call([RACES / "counter"])
    assert reports() == ""
    lab.call([RACES / "counter", "unlocked"], status=None)
    assert "data race" in reports()


def test_jobs_queries_and_inspections_at_once(lab, reports):
    prefix = shutil.copytree(PREFIX, lab.folder / "prefix")
    (agent,) = prefix.rglob("ranktap-agent")
    agent.unlink()
    shutil.copy(RACES / "agent", agent)
    lab.program = prefix / "bin/ranktap"
    collector = lab.spawn([RACES / "collector", "serve", "--foreground"])
    until((lab.home / "collector.json").exists)

    ring = lab.start(mpirun("openmpi", 3, *OWN_NODE, build("ring.c")), "--name", "ring", "--sample")
    hang = mpirun("openmpi", 2, build("faults.c", link=True), "stall-sleeping")
    lab.start(hang, "--name", "hang", "--stall-after", "500ms")
    lab.until(lambda profile: len(profile["ranks"]) == 3, "ring")
    wire = Wire(lab.connection())
    with ThreadPoolExecutor(4) as pool:
        asked = [
            pool.submit(method, job="ring")
            for _ in range(10)
            for method in (wire.RefreshJob, wire.GetTimeline, wire.ListRows, wire.GetScene)
        ]
        lab.ranktap("stacks", "ring")
        lab.ranktap("sample", "ring", "--for", "1s")
        assert lab.timeline("ring")
        assert all(each.result() for each in asked)
    lab.until(lambda profile: any(row["inspection"] for row in profile.findings("stall")), "hang")
    lab.finish(ring)
    lab.whole_profile("ring")
    lab.ranktap("rm", "ring")
    assert collector.poll() is None
    assert reports() == ""
