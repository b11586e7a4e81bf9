"""Nothing that has been released may go or change. samples_test.cc opens the stored formats."""

import pytest

from tests.harness.lab import PREFIX
from tests.harness.surface import SURFACES, pinned


@pytest.mark.parametrize("name", SURFACES)
def test_the_surface_only_grows(name):
    now = set(SURFACES[name]())
    assert pinned(name) - now == set(), "this breaks programs"
    assert now - pinned(name) == set(), "pin it: /usr/bin/python3 -m tests.harness.surface"


def test_the_structs_of_the_c_api_keep_their_layout(lab):
    layouts = {
        "traffic": (32, {"sent_bytes": 8, "received_messages": 16, "received_bytes": 24}),
        "spread": (56, {"mean": 8, "max": 24, "exact_sum": 32, "min_rank": 40, "ranks": 48}),
        "report_options": (64, {"order": 8, "depth": 16, "flat": 20, "threshold": 24, "top": 32}),
    }
    source = "#include <ranktap.h>\n"
    for name, (size, offsets) in layouts.items():
        source += f"static_assert(sizeof(ranktap_{name}) == {size});\n"
        for field, offset in offsets.items():
            source += f"static_assert(offsetof(ranktap_{name}, {field}) == {offset});\n"
    compiler = ["g++", "-fsyntax-only", f"-I{PREFIX}/include", "-xc++", "-"]
    assert lab.call(compiler, stdin=source).stderr == ""
