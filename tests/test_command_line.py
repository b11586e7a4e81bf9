"""The manners of the command."""

import re

import pytest

from tests.harness.lab import PREFIX, TOP

COMMANDS = re.findall(r"## `ranktap (\w+)", (TOP / "docs/commands.md").read_text())
SAMPLE = TOP / "tests/samples/version-1.ranktap"


def test_every_command_has_help_with_an_example_and_a_place_in_the_manual_page(lab):
    page = lab.call(["man", "--warnings", "-l", PREFIX / "share/man/man1/ranktap.1"])
    assert page.stderr == ""
    overview = lab.ranktap("--help").stdout
    for command in COMMANDS:
        assert f"ranktap {command} " in page.stdout
        assert f"  {command} " in overview
        assert lab.ranktap(command, "--help").stdout.count(f"ranktap {command}") >= 2
    assert re.fullmatch(r"ranktap \d+\.\d+\.\d+\n", lab.ranktap("--version").stdout)
    assert not lab.home.exists()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sta", "stacks status"),
        ("run --st", "--stall-after"),
        ("run --reduce m", "mpi"),
        ("export --format h", "html hdf5"),
        ("report l", "last"),
    ],
)
def test_bash_completes(lab, typed, offered):
    script = f"""source {PREFIX}/share/bash-completion/completions/ranktap
        COMP_WORDS=(ranktap {typed}); COMP_CWORD={len(typed.split())}
        _ranktap ranktap "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}"
    """
    assert lab.call(["bash", "-c", script]).stdout.strip() == offered


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("reprot", "did you mean report?"),
        ("run --perod 1 -- true", "did you mean --period?"),
        ("sleep 1", "ranktap run -- sleep 1"),
    ],
)
def test_a_mistyped_word_suggests_the_right_one(lab, typed, advice):
    assert advice in lab.ranktap(*typed.split(), status=2).stderr


def test_so_does_a_mistyped_variable(lab):
    lab.env["RANKTAP_PERIDO"] = "1s"
    assert "did you mean RANKTAP_PERIOD?" in lab.ranktap("report", SAMPLE).stderr


@pytest.mark.parametrize("command", ["report", "export"])
@pytest.mark.parametrize("disposition", ["SIG_DFL", "SIG_IGN"])
def test_a_closed_pipe_ends_it_quietly(lab, command, disposition):
    script = (
        "import os, signal, sys; reader, writer = os.pipe(); os.close(reader); os.dup2(writer, 1);"
        f"signal.signal(signal.SIGPIPE, signal.{disposition}); os.execv(sys.argv[1], sys.argv[1:])"
    )
    result = lab.call(["/usr/bin/python3", "-c", script, lab.program, command, SAMPLE], status=None)
    assert result.stderr == ""
    assert result.returncode in (141, -13)
