"""What a whole job pays: time, memory, the tail of its messages, and the agent."""

import time
from collections import defaultdict
from statistics import geometric_mean, mean

from tests.bench import tools
from tests.bench.collector import memory_mib
from tests.bench.hot_path import SWITCHED_OFF
from tests.bench.stacks import agent_shares, end
from tests.harness.current_mpis import CURRENT
from tests.harness.lab import MELT, RANKTAP, build, mpirun, until, write_hpcc_input

START_AND_FINISH = 0.1  # Seconds, which are taken off each tool's time.
ROUNDS = 101  # Two runs of one program may differ by half.


def in_turn(lab, rounds, figure, *words, inner=()):
    """For each tool, `figure(seconds)` of each run, with that of a bare run beside it."""
    commands = {"bare": mpirun("openmpi", 2, *inner, *words)} | tools.commands(
        2, *words, inner=inner
    )
    figures = defaultdict(list)
    for _ in range(rounds):
        for name, command in commands.items():
            start = time.monotonic()
            tools.run(lab, command)
            figures[name].append(figure(time.monotonic() - start))
    bare = figures.pop("bare")
    return {name: list(zip(values, bare, strict=True)) for name, values in figures.items()}


def hpcc(lab):
    tools.prepare(lab)
    write_hpcc_input(lab)
    for name, pairs in in_turn(lab, ROUNDS, lambda seconds: seconds, "hpcc").items():
        ratios = [(seconds - START_AND_FINISH) / bare for seconds, bare in pairs]
        yield f"{name}: HPCC, times bare", ratios, 1.03 if name == "ranktap" else None
    yield "  bare, s", [bare for _, bare in pairs], None


def measure(lab):
    tools.prepare(lab)

    def peak_mib(_):
        peaks = lab.folder / "peaks"
        kib = [int(word) for word in peaks.read_text().split()]
        peaks.unlink()
        return mean(kib) / 1024

    timed = ["/usr/bin/time", "--format=%M", "--append", "--output=peaks"]
    for name, pairs in in_turn(lab, 7, peak_mib, *MELT, inner=timed).items():
        added = [peak - bare for peak, bare in pairs]
        yield f"{name}: added to a LAMMPS rank, MiB", added, 1 if name == "ranktap" else None

    program = build("costly.c", link=True)

    def printed(ranks, *words, period="1s"):
        command = [RANKTAP, "run", "--period", period, "--", *mpirun("openmpi", ranks, *words)]
        return [int(word) for word in lab.call(command).stdout.split()]

    rounds = [
        printed(2, *SWITCHED_OFF, program, "ping")
        + printed(2, program, "ping", period="1h")
        + printed(2, program, "ping")
        for _ in range(9)
    ]
    names = [f"{way}, {at}" for way in ("off", "never read", "on") for at in ("median", "p99.9")]
    for name, values in zip(names, zip(*rounds, strict=True), strict=True):
        yield f"a round trip of 8 bytes, {name}, ns", values, None
    rounds = [printed(1, program, "first") for _ in range(5)]
    for name, values in zip(["call at a site", "region"], zip(*rounds, strict=True), strict=True):
        yield f"the first {name}, µs", [value / 1000 for value in values], None


def imb(lab):
    """Intel's benchmark on Intel's MPI. Each figure is a geometric mean over the sizes."""
    program = CURRENT["intel"].home / "bin/IMB-MPI1"
    lab.env["I_MPI_PIN"] = "on"
    lab.ranktap("serve")

    def microseconds(test, *before):
        command = mpirun("intel", 2, program, test, "-msglog", "2:10", "-iter", 100_000)
        rows = [line.split() for line in lab.call([*before, *command]).stdout.splitlines()]
        return geometric_mean(
            float(row[2 if test == "PingPong" else 4])
            for row in rows
            if len(row) > 3 and row[0].isdigit() and row[0] != "0"
        )

    for test in ("PingPong", "Allreduce"):
        pairs = [
            (microseconds(test), microseconds(test, RANKTAP, "run", "--")) for _ in range(ROUNDS)
        ]
        yield f"{test} up to 1 KiB, times bare", [ours / bare for bare, ours in pairs], 1.1
        yield "  bare, µs", [bare for bare, _ in pairs], None


def agent(lab):
    program = build("costly.c", link=True)
    lab.env["OMPI_MCA_mpi_yield_when_idle"] = "1"
    shapes = ((128, 200, 2.5, 40), (128, 0, None, None), (48, 20_000, None, 150))
    for ranks, regions, most_cpu, most_mib in shapes:
        command = mpirun("openmpi", ranks, program, "regions", regions)
        name = f"{ranks}x{regions}"
        job = lab.spawn([lab.program, "run", "--name", name, "--", *command])
        until(
            lambda wanted=(name, ranks): any(
                (each["name"], each["measured_ranks"]) == wanted for each in lab.json("jobs")
            )
        )
        time.sleep(3)
        lab.ranktap("report")  # It has every rank send all its rows.
        what = f"the agent of {ranks} ranks with {regions:,} regions, % of a core"
        yield what, agent_shares(lab), most_cpu
        (pid,) = lab.processes("ranktap-agent")
        # The ranks' segments are the ranks' memory.
        yield (
            "  MiB at its peak",
            [memory_mib(pid, "VmHWM") - memory_mib(pid, "RssShmem")],
            most_mib,
        )
        end(lab, job)
        until(lambda: not lab.processes("ranktap-agent"))
