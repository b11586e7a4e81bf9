"""How the time for a report grows with a job's regions."""

import time

from tests.bench.collector import fresh, generate
from tests.harness.lab import build, mpirun, until


def seconds_for(lab, *words):
    times = []
    for _ in range(5):
        start = time.monotonic()
        lab.ranktap(*words)
        times.append(time.monotonic() - start)
    return times


def measure(lab):
    times = []
    for regions in (2000, 20_000):
        with fresh(lab, f"regions{regions}") as (inner, _, _):
            shape = ["--nodes=1", "--ranks_per_node=48", f"--regions={regions}"]
            generate(inner, *shape, "--periods=2", "--simulated_time")[0].result()
            times.append(seconds_for(inner, "report", "--top", "3"))
            yield f"report --top 3 of 48 ranks, {regions:,} regions, s", times[-1], None
    yield "  the second, times the first", [b / a for a, b in zip(*times, strict=True)], 12

    command = mpirun("openmpi", 48, build("costly.c", link=True), "regions", 20_000)
    job = lab.spawn([lab.program, "run", "--", *command])
    until(lambda: [each["measured_ranks"] for each in lab.json("jobs")[:1]] == [48])
    time.sleep(3)
    yield "a live report of 48 real ranks, 20,000 regions, s", seconds_for(lab, "report"), 2
    (lab.folder / "stop").touch()
    yield "  `run` gave no summary", [int(": finished, " not in job.result().stderr)], 0
