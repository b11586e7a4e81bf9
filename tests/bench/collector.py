"""The collector's load from 64 nodes of 128 simulated ranks, by the tree and straight."""

import json
import subprocess
import time

from tests.harness.lab import GENERATOR

PERIODS = 15


def cpu_seconds(pid):
    return time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid makes it.


def measure(lab):
    lab.ranktap("serve")
    pid = lab.card()["pid"]
    for way, flag in (("by the tree", "--tree"), ("straight", "--notree")):
        command = [GENERATOR, "--home", lab.home, "--nodes=64", f"--periods={PERIODS}", flag]
        with subprocess.Popen(command, env=lab.env, stdout=subprocess.PIPE) as generator:
            start, end = [
                (json.loads(line)["bytes"], cpu_seconds(pid), time.monotonic())
                for line in generator.stdout
            ]
        seconds = end[2] - start[2]
        yield f"simulated ranks, {way}: kB a period", [(end[0] - start[0]) / 1e3 / PERIODS], None
        yield f"simulated ranks, {way}: % of a core", [100 * (end[1] - start[1]) / seconds], None
