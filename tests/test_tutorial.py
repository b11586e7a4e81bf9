"""The tutorial's commands run, and lead to the ranks and lines that it tells of."""

import re

import pytest

from tests.harness.lab import PREFIX, TOP

PAGE = (TOP / "docs/tutorial.md").read_text()
SOURCE = (TOP / "examples/tutorial.c").read_text().splitlines()


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


def follow_the_page(lab):
    """Runs its commands in order. Gives the output of each, with white space made single."""
    lab.env["PATH"] = f"{PREFIX}/bin:{lab.env['PATH']}"
    (lab.folder / "examples").symlink_to(TOP / "examples")
    for line in re.findall(r"(?m)^\$ (.*)", "".join(blocks("console"))):
        command = re.sub(r"\b(mpicc|mpirun)\b", r"\1.openmpi", line)
        result = lab.call(["bash", "-c", command], status=124 if "--kill-on-stall" in line else 0)
        yield " ".join((result.stdout + result.stderr).split())


def assert_both_say(output, *patterns):
    page = " ".join(PAGE.split())
    for pattern in patterns:
        assert re.search(pattern, page), f"the page lacks {pattern}"
        assert re.search(pattern, output), f"{pattern} is not in: {output}"


@pytest.mark.alone
def test_its_commands_lead_to_both_causes(lab):
    _, hung, stacks, slow, report, even, comparison = follow_the_page(lab)

    assert_both_say(
        hung,
        r"stall: Rank 1 on \S+ has been computing for \S+ s, at tutorial\.c:18 SquareRoot; "
        r"ranks 0,2 wait for it in MPI_Allreduce at tutorial\.c:41 main",
        "as --kill-on-stall asks; its profile is saved",
    )
    assert_both_say(
        stacks,
        r"which tutorial\.c:40 main 1 1 tutorial\.c:18 SquareRoot running 1 1 "
        r"tutorial\.c:41 main 2 0,2",
    )
    assert_both_say(
        slow,
        r"the speeds add up to 3\.630",
        r"Unbalanced: rank 2 on \S+ holds the others up in UpdateCells",
    )
    assert_both_say(
        report,
        r"straggler, since [^:;]* Rank 2 on \S+ holds the others up in UpdateCells, at a cost",
        r"most of the extra time is in the code before MPI_Allreduce at tutorial\.c:41 main",
        r"UpdateCells \d+% [^%]* \[2\] \d+%",  # Its time is greatest on rank 2.
    )
    assert_both_say(even, r"the speeds add up to 3\.630")
    assert_both_say(
        comparison,
        r"B is \S+ times as fast as A: .* whole run\. Load balance went from [2-5]\d% to",
    )


def test_it_quotes_the_lines_that_it_names():
    assert [block.rstrip() for block in blocks("c")] == [SOURCE[n - 1] for n in (18, 39, 34)]
