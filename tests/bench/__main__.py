"""The benchmarks. Each yields (what, values, goal); docs/performance.md gives the methods."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.bench import (
    account,
    attach,
    collector,
    dashboard,
    diagnosis,
    export,
    gpus,
    hot_path,
    job,
    lines,
    regions,
    report,
    stacks,
    start,
    tree,
)
from tests.harness.lab import Lab

BENCHMARKS = {
    "hot-path": hot_path.measure,
    "round-trip": hot_path.round_trip,
    "regions": regions.measure,
    "lines": lines.measure,
    "diagnosis": diagnosis.measure,
    "stacks": stacks.measure,
    "account": account.accuracy,
    "account-cost": account.cost,
    "gpus": gpus.measure,
    "attach": attach.measure,
    "job": job.measure,
    "hpcc": job.hpcc,
    "imb": job.imb,
    "agent": job.agent,
    "start": start.measure,
    "tree": tree.measure,
    "collector-wide": collector.wide,
    "collector-largest": collector.largest,
    "collector-postgres": collector.postgres,
    "report": report.measure,
    "collector-long": collector.long,
    "collector-many": collector.many,
    "collector-tree": collector.tree,
    "export": export.measure,
    "dashboard": dashboard.measure,
    "dashboard-outage": dashboard.outage,
    "dashboard-endurance": dashboard.endurance,
}


def interval_of_median(values):
    """Holds the true median 19 times in 20, however the values are distributed."""
    outside = int((len(values) - 1.96 * len(values) ** 0.5) / 2)
    ordered = sorted(values)
    return f"{ordered[outside]:.4g} to {ordered[-1 - outside]:.4g}" if len(values) >= 9 else ""


def main(names):
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"no benchmark is called {unknown.pop()}; there are: {', '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        print(f"\n{name:54}{'median':>9}{'its 95% interval':>20}{'range':>20}{'goal':>8}")
        with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
            for what, values, goal in BENCHMARKS[name](lab):
                middle, spread = median(values), f"{min(values):.4g} to {max(values):.4g}"
                verdict = (
                    "" if goal is None else f"{goal:8g}  {'met' if middle <= goal else 'MISSED'}"
                )
                interval = interval_of_median(values)
                print(f"  {what:52}{middle:9.4g}{interval:>20}{spread:>20}{verdict}", flush=True)


main(sys.argv[1:])
