"""`ranktap top`, under tmux."""

import re

import pytest

from tests.harness.lab import build, mpirun, until


class Terminal:
    def __init__(self, lab, *variables):
        self.lab = lab
        script = '"$0" top; echo "ended with $?"; exec cat'
        command = ["env", *variables, "sh", "-c", script, lab.program]
        self.tmux("new-session", "-d", "-x80", "-y24", *command)

    def tmux(self, *words):
        return self.lab.call(["tmux", "-u", "-f/dev/null", "-S", "tmux.socket", *words]).stdout

    def showing(self, *phrases, flags=()):
        def look():
            text = self.tmux("capture-pane", "-p", *flags)
            return all(re.search(phrase, text, re.MULTILINE) for phrase in phrases) and text

        return until(look)


def deadlock(lab):
    program = build("faults.c", link=True)
    lab.start(mpirun("openmpi", 3, program, "deadlock-receives"), "--stall-after", "500ms")
    lab.until(lambda profile: profile["findings"])


def test_it_follows_a_job_resizes_and_outlives_its_collector(lab):
    lab.start(mpirun("openmpi", 2, build("story.c", link=True), "\x1b[2J" + "long" * 25))
    lab.until(lambda profile: profile["regions"])
    terminal = Terminal(lab, "LC_ALL=C.UTF-8")
    sections = [
        "running",
        "^Progress",
        "^RANKS 0-1",
        "^[▁-█]",
        "^NOW",
        "^REGIONS",
        "^CALLS",
        "q quit",
    ]
    first = terminal.showing(*sections, r"^MPI_Allreduce +\d", r"step/\\x1b\[2Jlong.*…")

    def calls(text):
        return int(re.search(r"^MPI_Allreduce +([\d,]+)", text, re.MULTILINE)[1].replace(",", ""))

    until(lambda: calls(terminal.showing(r"^MPI_Allreduce +\d")) > calls(first))
    terminal.tmux("resize-window", "-x180", "-y40")
    assert len(terminal.showing("(long){25} +\\d").splitlines()) == 40
    terminal.tmux("resize-window", "-x20", "-y3")
    terminal.showing("^story")
    terminal.tmux("resize-window", "-x80", "-y24")
    terminal.showing(*sections)

    lab.ranktap("stop")
    terminal.showing("Still trying", "^CALLS")
    lab.ranktap("serve")
    terminal.showing(*sections)
    terminal.tmux("send-keys", "q")
    assert "CALLS" not in terminal.showing("ended with 0")


@pytest.mark.parametrize("plain", [False, True])
def test_a_deadlock_shows_with_or_without_colour_and_unicode(lab, plain):
    deadlock(lab)
    terminal = Terminal(lab, *(["LC_ALL=C", "NO_COLOR=1"] if plain else ["LC_ALL=C.UTF-8"]))
    terminal.showing("^Stuck: ", "^deadlock: ", r"^1 +blocked .* MPI_Recv faults.c:\d+ \w+ +2$")
    text = terminal.showing("Stuck", flags=["-e"])
    assert text.isascii() == plain
    assert ("\x1b[31m" not in text) == plain
    terminal.tmux("send-keys", "f")
    assert "CALLS" not in terminal.showing("Try: ")


def test_it_prints_one_frame_when_piped_or_on_a_dumb_terminal(lab):
    assert "no job yet" in lab.ranktap("top", status=1).stderr
    deadlock(lab)
    frame = lab.ranktap("top").stdout
    assert all(word in frame for word in ("Stuck: ", "FINDINGS", "RANKS 0-2", "NOW", "MPI_Recv"))
    assert "\x1b" not in frame
    Terminal(lab, "TERM=dumb").showing("^CALLS", "ended with 0")
