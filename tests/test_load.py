"""The load generator, whose ranks are simulated."""

import pytest

from tests.harness.lab import GENERATOR


@pytest.mark.parametrize("way", ["tree", "notree"])
def test_a_simulated_hour_arrives_whole_and_its_straggler_is_named(lab, way):
    lab.ranktap("serve")
    shape = ["--nodes=4", "--ranks_per_node=8", "--regions=20", "--stragglers=17"]
    lab.call(
        [
            GENERATOR,
            "--home",
            lab.home,
            *shape,
            f"--{way}",
            "--period=10s",
            "--periods=360",
            "--simulated_time",
        ]
    )
    job = lab.profile().job
    assert (job["name"], job["state"], job["measured_ranks"], job["seconds"]) == (
        "simulated",
        "finished",
        32,
        3600,
    )
    assert job["windows_by_tree" if way == "tree" else "windows_straight"] == 4 * 360
    assert job["verdict"].startswith("Unbalanced: rank 17 on")
