"""The collector under simulated loads, each beside a tenth of itself."""

import json
import os
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path

from tests.harness.lab import GENERATOR, Lab, until
from tests.harness.postgres import Postgres
from tests.harness.wire import Wire

RANKS = [int(word) for word in os.environ.get("BENCH_RANKS", "10000 100000").split()]
STEPS = int(os.environ.get("BENCH_STEPS", "240"))  # As many as the page draws.
STRETCH = 16  # Seconds: two roll-ups.


def cpu_seconds(pid):
    return time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid makes it.


def memory_mib(pid, kind):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) / 1024 for line in lines if line.startswith(kind + ":"))


def cpu_percent(pid, stretches, seconds=STRETCH):
    shares = []
    for _ in range(stretches):
        before = cpu_seconds(pid)
        time.sleep(seconds)
        shares.append(100 * (cpu_seconds(pid) - before) / seconds)
    return shares


def p99_ms(call, **fields):
    """Of 100 calls, with short rests."""
    times = []
    for _ in range(100):
        start = time.monotonic()
        call(**fields)
        times.append(1000 * (time.monotonic() - start))
        time.sleep(0.01)
    return [sorted(times)[98]]


def page_queries(wire, job, period):
    """What each screen asks, with the last 240 periods as its stretch."""
    lately = {"begin_ns": max(period - 240, 0) * 10**9}
    rows = wire.ListRows(job=job, ranks=[{}], kinds=["KIND_REGION"]).rows
    kinds = ["KIND_REGION", "KIND_PROFILER", "KIND_FUNCTION"]
    heat = {"metric": "mpi_time_ns", "max_steps": 240, "max_bands": 256}
    one = {"first": 777, "last": 777}
    return [
        ("job", wire.GetJob, {}),
        ("findings", wire.ListFindings, {}),
        ("heat map", wire.GetTimeline, heat),
        (
            "heat map of 200 ranks",
            wire.GetTimeline,
            heat | {"ranks": {"last": 199}, "range": lately},
        ),
        ("pulse", wire.GetPulse, {"max_steps": 240}),
        (
            "a region over time",
            wire.GetSeries,
            {"row": rows[1].id, "metrics": ["time_ns"], "max_steps": 240},
        ),
        ("regions of a stretch", wire.ListRows, {"kinds": kinds, "range": lately}),
        ("one rank's regions", wire.ListRows, {"kinds": kinds, "ranks": [one]}),
        ("one rank over time", wire.GetTimeline, {"ranks": one, "max_steps": 240}),
        ("sorted ranks", wire.ListRanks, {"order_by": "mpi_time_ns desc", "page_size": 100}),
        ("now", wire.GetScene, {}),
        ("regions of the whole run", wire.ListRows, {"kinds": kinds}),
        ("matrix", wire.GetMatrix, {}),
    ]


@contextmanager
def fresh(lab, name, *flags):
    """A collector of its own, with its lab, its process and its API."""
    (lab.folder / name).mkdir()
    with Lab(lab.folder / name) as inner:
        inner.ranktap("serve", "--keep", "all", *flags)
        yield inner, inner.connection()["pid"], Wire(inner.connection())
    subprocess.run(["rm", "-rf", inner.folder], check=True)


def generate(lab, *flags):
    """The process, and the line that it prints when its ranks have started."""
    process = lab.spawn([GENERATOR, "--home", lab.home, "--distinct_nodes=1", *flags])
    return process, json.loads(
        until(process.log.with_suffix(".out").read_text, 600).splitlines()[0]
    )


def lags(wire, start, ranks, seconds=1):
    """From when a period's windows are sent until the heat map has all ranks, in periods to 10."""
    for _ in range(24):
        period = int(time.time() - start["time"]) // seconds + 1
        sent = start["time"] + period * seconds
        stretch = {"begin_ns": period * seconds * 10**9, "end_ns": (period + 1) * seconds * 10**9}
        while time.time() < sent + 10 * seconds:
            steps = wire.GetTimeline(job=start["job"], range=stretch).steps
            if [step.ranks for step in steps] == [ranks]:
                break
            time.sleep(0.02 * seconds)
        yield (time.time() - sent) / seconds


def beside_slow_queries(lab, wire, job):
    """Each reads every rank's snapshot, or its vitals in every step."""
    url, token = (lab.connection()[key] for key in ("url", "token"))
    headers = {"Authorization": "Bearer " + token, "Content-Type": "application/json"}

    def send(path, body=None):
        connection = HTTPConnection(url.split("/")[2])
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        return connection

    def ask(**request):
        with closing(send(**request)) as connection:
            assert connection.getresponse().read()

    def keep_asking():
        while not stop.is_set():
            ask(path="/ranktap.v1.Query/GetSeries", body={"job": job})

    stop = threading.Event()
    with ThreadPoolExecutor(4) as pool:
        slow = [pool.submit(keep_asking) for _ in range(4)]
        yield "  beside four slow queries, p99 ms: /metrics", p99_ms(ask, path="/metrics"), 100
        list_jobs = {"path": "/ranktap.v1.Query/ListJobs", "body": {"pageSize": 100}}
        yield "    the list of jobs", p99_ms(ask, **list_jobs), 100
        stop.set()
        for each in slow:
            each.result()
    pid = wire.GetCollector().pid
    for _ in range(4):
        send("/ranktap.v1.Query/GetSeries", {"job": job}).close()
    time.sleep(0.5)
    yield "  % of a core, just after four were abandoned", cpu_percent(pid, 1, 4), None


def wide(lab):
    for ranks in RANKS:
        with fresh(lab, f"wide{ranks}") as (inner, pid, wire):
            nodes = ranks // 125
            _, start = generate(
                inner, f"--nodes={nodes}", "--ranks_per_node=125", "--periods=100000"
            )
            job = start["job"]
            wire.RefreshJob(job=job)  # So that every rank's snapshot is of full size.
            time.sleep(max(start["time"] + STEPS - 3 * STRETCH - 24 - time.time(), 30))
            yield f"{ranks:,} ranks: % of a core", cpu_percent(pid, 3), 33
            yield "  periods until a window shows", list(lags(wire, start, ranks)), 1
            yield "  peak MiB", [memory_mib(pid, "VmHWM")], 512
            yield "  windows missing", [missing(wire, job, ranks)], 0
            for what, call, fields in page_queries(wire, job, wire.GetJob(job=job).periods):
                yield f"  p99 ms: {what}", p99_ms(call, job=job, **fields), 100
            yield "  peak MiB, with those", [memory_mib(pid, "VmHWM")], 512
            yield from beside_slow_queries(inner, wire, job)


def largest(lab):
    """Ever fewer ranks, until their windows come within two periods."""
    for seconds, way in ((5, "--notree"), (1, "--tree")):
        for nodes in (8000, 4000, 2000, 1000):
            with fresh(lab, f"largest{nodes}") as (inner, pid, wire):
                shape = [f"--nodes={nodes}", "--ranks_per_node=125", f"--period={seconds}s", way]
                _, start = generate(inner, *shape, "--periods=100000")
                time.sleep(20)
                what = f"{nodes * 125:,} ranks at {seconds} s, {way}"
                yield from load_on(pid, wire, what, 40)
                yield "  peak MiB", [memory_mib(pid, "VmHWM")], 2048
                late = list(islice(lags(wire, start, nodes * 125, seconds), 3))
                yield "  periods until a window shows", late, 2
            if max(late) <= 2:
                break


def load_on(pid, wire, what, seconds):
    before = wire.GetCollector(at_once=True).health.commit_time_ns
    yield f"{what}: % of a core", cpu_percent(pid, 1, seconds), None
    busy = (wire.GetCollector(at_once=True).health.commit_time_ns - before) / 1e7 / seconds
    yield "  % of the time in commits", [busy], None


def postgres(lab):
    """Two jobs send as fast as they are acknowledged, to one collector and then to one each."""
    shape = ["--nodes=100", "--ranks_per_node=125", "--periods=100000", "--simulated_time"]
    for count in (1, 2):
        with Postgres() as database, ExitStack() as stack:
            flags = ("--store", database.uri)
            collectors = [stack.enter_context(fresh(lab, f"c{n}", *flags)) for n in range(count)]
            jobs = [generate(collectors[n % count][0], *shape)[1]["job"] for n in range(2)]
            _, pid, wire = collectors[0]
            time.sleep(5)
            before = sum(wire.GetJob(job=job).windows_straight for job in jobs)
            yield from load_on(pid, wire, f"one of {count} collectors", 20)
            windows = sum(wire.GetJob(job=job).windows_straight for job in jobs) - before
            yield "  ranks' periods stored in a second, in all", [windows * 125 / 20], None


def missing(wire, job, ranks):
    """In ranks' periods, up to a few seconds ago."""
    periods = wire.GetJob(job=job).periods // 8 * 8 - 8
    return ranks * periods - wire.total(job, "time_ns", range={"end_ns": periods * 10**9}) / 1e9


def long(lab):
    for name, periods in (("an hour", 3600), ("a tenth of a week", 60480), ("a week", 604800)):
        with fresh(lab, f"long{periods}") as (inner, _, wire):
            thinned = ["--steps_kept=512", "--periods_at_once=32", "--simulated_time"]
            process, start = generate(inner, "--nodes=8", f"--periods={periods}", *thinned)
            process.result(seconds=1800)
            assert wire.total(start["job"], "time_ns") == 1024 * periods * 10**9
            times = {
                what: p99_ms(call, job=start["job"], **fields)[0]
                for what, call, fields in page_queries(wire, start["job"], periods)
            }
            inner.ranktap("stop")
            size = (inner.home / "store.sqlite").stat().st_size
            yield f"{name} of 1,024 ranks: MB", [size / 1e6], 200
            yield "  p99 ms: heat map", [times["heat map"]], 100
            yield f"  p99 ms: the slowest, {max(times, key=times.get)}", [max(times.values())], 100


def store_jobs(lab, count):
    """Copies a job's own record, which is all that a list reads, under new ids."""
    with closing(sqlite3.connect(lab.home / "store.sqlite")) as store, store:
        ident, *middle, start_ns, record = store.execute("SELECT * FROM jobs").fetchone()
        store.execute("DELETE FROM jobs")
        ids = (f"{number:012x}" for number in range(count))
        store.executemany(
            "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            ((new, *middle, start_ns, record.replace(ident.encode(), new.encode())) for new in ids),
        )


def many(lab):
    small = ["--nodes=1", "--ranks_per_node=16", "--regions=20"]
    for jobs, stored in ((50, 10_000), (500, 100_000)):
        with fresh(lab, f"many{jobs}") as (inner, _, _):
            generate(inner, *small, "--periods=1", "--simulated_time")[0].result()
            inner.ranktap("stop")
            store_jobs(inner, stored)
            inner.ranktap("serve")
            pid, wire = inner.connection()["pid"], Wire(inner.connection())
            time.sleep(5)
            yield f"{stored:,} jobs stored, idle: % of a core", cpu_percent(pid, 1), 0.1
            yield "  MiB", [memory_mib(pid, "VmRSS")], 40
            _, start = generate(inner, *small, f"--jobs={jobs}", "--periods=100000")
            yield f"  and {jobs} running: % of a core", cpu_percent(pid, 3), None
            yield "  peak MiB", [memory_mib(pid, "VmHWM")], None
            yield "  windows missing", [missing(wire, start["job"], 16)], 0
            yield "  p99 ms: the list", p99_ms(wire.ListJobs), 100
            yield (
                "  p99 ms: a search that finds nothing",
                p99_ms(wire.ListJobs, filter="absent"),
                100,
            )
            yield "  p99 ms: a job by its name", p99_ms(wire.GetJob, job="simulated"), 100


def tree(lab):
    for way, flag in (("by the tree", "--tree"), ("straight", "--notree")):
        with fresh(lab, flag[2:]) as (inner, pid, _):
            process, start = generate(inner, "--nodes=64", f"--periods={STRETCH}", flag)
            yield f"8,192 ranks, {way}: % of a core", cpu_percent(pid, 1), None
            end = json.loads(process.result().stdout.splitlines()[-1])
            yield "  kB a period", [(end["bytes"] - start["bytes"]) / 1e3 / STRETCH], None
