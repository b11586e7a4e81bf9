"""The region API, in programs without MPI."""

import re

from tests.harness.lab import build


def program(use):
    return [
        build(
            "regions.cc",
            None,
            "-std=c++11",
            "-fopenmp",
            "-Wall",
            "-Wextra",
            "-Wpedantic",
            "-Werror",
            link=True,
        ),
        use,
    ]


def test_a_program_with_regions_is_a_job_of_one_rank(lab):
    profile = lab.measure(program("scopes"))
    assert (profile.job["ranks"], profile.job["state"]) == (1, "finished")
    assert profile.tree() == {
        ("outer",): 1,
        ("outer", "a"): 2,
        ("outer", "a", "a!"): 2,
        ("outer", "b"): 1,
        ("outer", "b", "b!"): 1,
    }


def test_a_name_is_its_text_wherever_it_lies(lab):
    assert lab.measure(program("addresses")).tree() == {
        ("x",): 20,
        ("x", "literal"): 20,
        ("y",): 10,
        ("y", "literal"): 10,
        ("lit",): 30,
        ("literal",): 10,
    }


def test_a_linked_program_by_itself_is_silent_and_leaves_nothing(lab):
    del lab.env["RANKTAP_HOME"]
    lab.env["HOME"] = lab.env["XDG_STATE_HOME"] = str(lab.home)
    result = lab.call(program("scopes"))
    assert (result.stdout, result.stderr) == ("", "")
    assert not lab.home.exists()
    assert not lab.processes()


def test_any_name_stays_distinct_and_stays_text(lab):
    names = {name for (name,) in lab.measure(program("names")).tree()}
    assert names == {
        "<img src=x onerror=alert(1)>",
        "\x1b[31mred\n",
        '"quoted\\',
        "\ufffdff",
        "\ufffdfe",
        "x,y;z/w",
        "=1+1",
        "größe",
        "n" * 299 + "a",
        "n" * 299 + "b",
    }
    assert "\\x1b[31mred\\n" in lab.ranktap("report").stdout


def test_misuse_is_an_error_that_warns_once_and_is_counted(lab):
    result = lab.run(program("misuse"), "--quiet")
    assert result.stdout == "3 2 1 1\n"
    assert len(result.stderr.splitlines()) == 1
    assert "Regions were misused 2,002 times" in lab.ranktap("report").stdout
    assert lab.profile().tree() == {("a",): 1000, ("a", "b"): 1000, ("later",): 1}


def test_threads_that_come_and_go_reuse_their_memory(lab):
    profile = lab.measure(program("threads"))
    assert profile.tree() == {("brief",): 20000}
    assert profile["ranks"][0]["peak_rss_bytes"] < 10 << 20


def test_a_team_of_threads_is_summed(lab):
    profile = lab.measure(program("team"))
    assert profile.tree() == {("solve",): 1, ("solve", "kernel"): 1, ("kernel",): 3}
    assert profile.total("inclusive_seconds", "regions", path=["kernel"]) >= 0.3
    flat = lab.ranktap("report", "--flat").stdout
    assert "threads summed" in flat
    assert re.search(r"\nkernel +4 ", flat)


def test_a_forked_child_records_nothing(lab):
    assert lab.measure(program("fork")).tree() == {("parent",): 1}
    assert len(lab.json("jobs")) == 1
