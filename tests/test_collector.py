"""The collector's life, its token, and what the commands say to bad input."""

import json
import os
import signal
import socket
import stat
import urllib.error
import urllib.request

import pytest

from tests.harness.lab import RANKTAP, build, until
from tests.harness.wire import Wire, refusal


def small_job(lab, *flags):
    return lab.measure([build("regions.cc", None, link=True), "scopes"], *flags)


def fetch(url, body=None, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, body, headers), timeout=30) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_keeps_the_data_and_the_link(lab, end):
    profile = small_job(lab)
    before = lab.json("status")
    lab.ranktap("stop") if end == "stop" else os.kill(before["pid"], signal.SIGKILL)
    until(lambda: not lab.processes())
    assert "no collector is running" in lab.ranktap("status", status=1).stderr
    assert lab.profile() == profile
    after = lab.json("status")
    assert after["pid"] != before["pid"]
    assert (after["url"], after["grpc"]) == (before["url"], before["grpc"])


def test_it_leaves_when_idle(lab):
    assert "stopping: idle" in lab.ranktap("serve", "--foreground", "--idle-exit", "0.1").stderr


def test_the_home_is_private(lab):
    small_job(lab)
    assert [
        path
        for path in [lab.home, *lab.home.rglob("*")]
        if stat.S_IMODE(path.stat().st_mode) & 0o077
    ] == []


def test_commands_that_start_together_share_one_collector(lab):
    for process in [lab.spawn([RANKTAP, "jobs"]) for _ in range(8)]:
        process.result()
    assert lab.processes() == [lab.json("status")["pid"]]


def test_http_needs_the_token(lab):
    job = small_job(lab).job
    status = lab.json("status")
    base = status["url"].split("?")[0]
    call = {
        "url": base + "ranktap.v1.Query/GetJob",
        "body": b'{"job": "last"}',
        "Content-Type": "application/json",
    }
    for headers in (
        {},
        {"Authorization": "Bearer wrong"},
        {"Cookie": "ranktap=" + status["token"]},
    ):
        assert [
            fetch(base + path, **headers)[0] for path in ("", "app.js", "?token=", "?token=x")
        ] == [401] * 4
        assert json.loads(fetch(**call, **headers)[1])["code"] == "unauthenticated"

    call["Authorization"] = "Bearer " + status["token"]
    assert fetch(status["url"])[0] == 200
    assert json.loads(fetch(**call)[1])["id"] == job["id"]
    assert fetch(**{**call, "body": b'{"job": "nobody"}'})[0] == 404
    assert fetch(**{**call, "body": b"{"})[0] == 400
    assert fetch(**{**call, "Content-Type": "text/plain"})[0] == 415


def test_another_version_of_the_wire_is_named(lab):
    lab.ranktap("serve")
    assert "speaks 1, not 2" in refusal(Wire(lab.connection()).Deliver, version=2)[1]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["report", "nobody"], 1, 'no job is called "nobody"; `ranktap jobs`'),
        (["report", "a\x1b[2Jb"], 1, '"a\\x1b[2Jb"'),
        (["report", "a", "b"], 2, 'unexpected "b"'),
        (["export", "--format", "xls"], 1, '"xls" is not one of: json'),
        (["export", "-o", "/none/job.json"], 1, "cannot write /none/job.json"),
        (["export", "--format"], 2, "--format needs a value"),
        (["frobnicate"], 2, 'unknown command "frobnicate"; `ranktap --help`'),
        (["jobs", "--js"], 2, "unknown flag --js"),
        (
            ["run", "--bogus", "--", "touch", "ran"],
            2,
            "unknown flag --bogus; see `ranktap run --help`",
        ),
        (
            ["run", "--period", "fast", "--", "touch", "ran"],
            2,
            '--period: "fast" is not a duration; try 500ms',
        ),
        (["run", "--"], 2, "run needs a COMMAND"),
        (["run", "--", "no-such-program"], 127, "no-such-program: command not found"),
        (["serve"], 1, "already owns"),
        (
            ["jobs", "--home", "/proc/none"],
            1,
            "cannot make /proc/none: No such file or directory; set RANKTAP_HOME",
        ),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(lab, words, status, cause):
    small_job(lab)
    result = lab.ranktap(*words, status=status)
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert result.stdout == ""
    assert not (lab.folder / "ran").exists()


@pytest.mark.parametrize("flag", ["--http-port", "--grpc-port"])
def test_a_port_in_use_is_named(lab, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (line,) = lab.ranktap("serve", flag, port, status=1).stderr.splitlines()
    assert f"port {port}: Address already in use; choose another with {flag}" in line


def test_a_failed_export_spoils_no_file(lab):
    profile = small_job(lab)
    lab.ranktap("export", "-o", "job.json")
    lab.ranktap("export", "-o", "job.json", "--format", "xls", status=1)
    assert json.loads((lab.folder / "job.json").read_text()) == profile
    assert not list(lab.folder.glob("*.part"))
