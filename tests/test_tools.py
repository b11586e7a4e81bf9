"""The scripts that the README names."""

import pytest

from tests.harness.lab import TOP


@pytest.mark.alone
def test_the_demo_ends_with_a_report_of_its_imbalance(lab):
    report = lab.call([TOP / "tools/demo", 300]).stdout
    assert lab.json("status")["url"] in report
    assert "pretend to be on two" in report
    assert "Unbalanced: rank 0 computes" in report
    assert "came by the tree" in report
    assert max(map(len, report[report.index("half-empty-box (") :].splitlines())) <= 100
