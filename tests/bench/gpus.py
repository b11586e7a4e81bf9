"""What it costs to read GPUs, and to make NVTX's ranges regions."""

from tests.bench.collector import cpu_percent
from tests.bench.stacks import end, ranks_that
from tests.harness.gpus import nvidia_headers, set_gpus
from tests.harness.lab import TOP, until


def measure(lab):
    source = TOP / "tests/bench/nvtx.c"
    prefix = TOP / "build/prefix"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lranktap"]
    lab.call(["gcc", "-O2", source, "-o", "nvtx", nvidia_headers(), *flags])
    ratios = [float(line) for line in lab.run(["./nvtx"], "--period", "1s").stdout.split()]
    yield "an NVTX range, times a region by name", ratios, 1.2

    set_gpus(lab, *[{}] * 8)
    job = ranks_that(lab, "dozing", 8)
    (helper,) = until(lambda: lab.processes("ranktap-gpu"))
    yield "the helper, for 8 stand-in GPUs, % of a core", cpu_percent(helper, 5, seconds=6), 0.5
    end(lab, job)
