"""A few seeded seconds of each fuzzer. tools/fuzz runs them for longer."""

import shutil
import subprocess

import pytest

from tests.harness.lab import TOP

pytestmark = pytest.mark.full

RUNS = {
    "journal": 1000,
    "archive": 1000,
    "segment": 20000,
    "proc": 10000,
    "python": 50000,
    "http": 5000,
    "ranks": 50000,
    "filter": 50000,
}


@pytest.mark.parametrize("target", RUNS)
@pytest.mark.alone
def test_a_parser_survives(target):
    shutil.rmtree(TOP / "build/fuzz/found" / target, ignore_errors=True)
    result = subprocess.run(
        [TOP / "tools/fuzz", target, "-seed=1", f"-runs={RUNS[target]}"],
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert result.returncode == 0, result.stderr[-4000:]
    assert f"Done {RUNS[target]} runs" in result.stderr
