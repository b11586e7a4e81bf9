"""Sets ranktap's figures beside nvidia-smi's, for three programs. tools/check-gpu runs it."""

import sys
import tempfile
from pathlib import Path
from statistics import mean

from tests.harness.lab import TOP, Lab

SECONDS = 15
QUERY = ["--query-gpu=utilization.gpu,memory.used,power.draw", "--format=csv,noheader,nounits"]


def checks(lab, way):
    """Yields what, ours, theirs and the distance allowed."""
    smi = lab.spawn(["nvidia-smi", "--id=0", *QUERY, "--loop-ms=250"])
    waited = float(lab.run(["./real_gpu", way, SECONDS], "--period", "1s").stdout)
    smi.terminate()
    rows = [list(map(float, line.split(","))) for line in smi.result(None).stdout.splitlines()]
    busy, mebibytes, watts = zip(*(row for row in rows if row[1] > 1024), strict=True)
    profile = lab.profile()
    gpu = profile.row("gpus", gpu=0)
    yield "ranks on it", len(gpu["ranks"] or []), 1, 0
    yield "busy share", gpu["busy_share"], mean(busy) / 100, 0.1
    yield "peak MiB", gpu["peak_memory_bytes"] / 2**20, max(mebibytes), 64
    yield "mean watts", gpu["joules"] / gpu["seconds"], mean(watts), 0.15 * mean(watts)
    ours = profile.row("account", rank=0)["gpu_wait_seconds"] / profile.job["seconds"]
    yield "share of waiting, against its own timer", ours, waited, 0.1
    yield "NVTX regions", len(profile.rows("regions", path=["step"])), 1, 0
    yield "idle_gpu findings", len(profile.findings("idle_gpu")), way == "idle", 0


def main(prefix):
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        lab.program = Path(prefix) / "bin/ranktap"
        lab.env.update(CUDA_DEVICE_ORDER="PCI_BUS_ID", CUDA_VISIBLE_DEVICES="0")
        lab.call(["nvcc", "-g", "-O1", TOP / "tests/programs/real_gpu.cu", "-o", "real_gpu"])
        for way in ("idle", "busy", "synchronising"):
            for what, ours, theirs, allowed in checks(lab, way):
                agrees = abs(ours - theirs) <= allowed
                passed, failed = passed + agrees, failed + (not agrees)
                print(f"{way:15}{what:42}{ours:10.4g}{theirs:10.4g}  {'' if agrees else 'FAILED'}")
    print(f"{passed} passed, {failed} failed")
    return failed > 0


sys.exit(main(sys.argv[1]))
