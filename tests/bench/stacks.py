"""How soon stacks come, and what sampling costs the ranks and the agent."""

import json
import time
from statistics import mean

from tests.bench.collector import cpu_percent
from tests.harness.lab import RANKTAP, build, mpirun

PERIOD = 1


def ranks_that(lab, way, ranks, *flags):
    program = build("sampled.c")
    command = mpirun("openmpi", ranks, program, way)
    name = f"{way}{len(lab.started)}"
    job = lab.spawn([RANKTAP, "run", "--name", name, "--period", PERIOD, *flags, "--", *command])
    lab.until(lambda profile: profile.calls("Barrier") == ranks, name)
    return job


def end(lab, job):
    (lab.folder / "stop").touch()
    output = job.result().stdout
    (lab.folder / "stop").unlink()
    return output


def agent_shares(lab):
    (agent,) = lab.processes("ranktap-agent")
    return cpu_percent(agent, 5, seconds=3)


def measure(lab):
    job = ranks_that(lab, "dozing", 64)
    times = []
    for _ in range(7):
        start = time.monotonic()
        assert json.loads(lab.ranktap("stacks", "--json").stdout)["ranks"] == 64
        times.append((time.monotonic() - start) / PERIOD)
    yield "stacks of 64 ranks, the first time, periods", times[:1], 2
    yield "the same again", times[1:], 2
    end(lab, job)

    for what, flags, goal in (("not sampling", [], None), ("--sample", ["--sample"], 5)):
        job = ranks_that(lab, "dozing", 128, *flags)
        yield f"the agent of 128 ranks, {what}, % of a core", agent_shares(lab), goal
        end(lab, job)

    # The ranks add up the time that they lose in short gaps, and the three ways alternate.
    def lost(flags=(), meanwhile=lambda: time.sleep(2)):
        job = ranks_that(lab, "counting", 2, *flags)
        start = time.monotonic()
        meanwhile()
        stop = time.monotonic()
        tenths = [tuple(map(float, line.split())) for line in end(lab, job).splitlines()]
        return 100 * mean(share for at, share in tenths if start + 0.2 < at < stop - 0.2)

    rounds = [
        (lost(), lost(["--sample"]), lost(meanwhile=lambda: lab.ranktap("sample", "--for", "2s")))
        for _ in range(9)
    ]
    yield "lost by 2 busy ranks to --sample, %", [whole - bare for bare, whole, _ in rounds], 1
    yield "the same during `ranktap sample`, %", [asked - bare for bare, _, asked in rounds], None
