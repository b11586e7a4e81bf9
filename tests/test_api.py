"""The query service, from scripts and from Prometheus."""

import json
import re
import shutil
import socket
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress

import pytest

from tests.harness.lab import GENERATOR, MELT, OWN_NODE, PREFIX, TOP, build, mpirun, until

needs_grpcurl = pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(lab, path, body=None, **headers):
    connection = lab.connection()
    headers |= {
        "Authorization": "Bearer " + connection["token"],
        "Content-Type": "application/json",
    }
    try:
        return (
            DIRECT.open(urllib.request.Request(connection["url"] + path, body, headers))
            .read()
            .decode()
        )
    except urllib.error.HTTPError as error:
        return error.read().decode()


def ask(lab, method, **request):
    return json.loads(fetch(lab, "ranktap.v1.Query/" + method, json.dumps(request).encode()))


def short_job(lab, name):
    lab.run([build("regions.cc", None, link=True), "scopes"], "--name", name)


@needs_grpcurl
def test_the_shell_example(lab):
    profile = lab.measure(mpirun("openmpi", 2, *MELT))
    lab.env["PATH"] = f"{PREFIX}/bin:{lab.env['PATH']}"
    lines = lab.call([TOP / "examples/ask.sh"]).stdout.splitlines()
    assert {"ranktap.v1.Query.WatchJob", profile.job["verdict"], "MPI_Send 2034"} <= set(lines)


@needs_grpcurl
def test_only_health_and_reflection_need_no_token(lab):
    lab.ranktap("serve")
    grpcurl = ["grpcurl", "-plaintext", "-d", "{}", lab.json("status")["grpc"]]
    assert "SERVING" in lab.call([*grpcurl, "grpc.health.v1.Health/Check"]).stdout
    methods = lab.call([*grpcurl[:2], grpcurl[-1], "list", "ranktap.v1.Query"]).stdout.split()
    assert len(methods) > 20
    for method in methods:
        assert "Unauthenticated" in lab.call([*grpcurl, method], status=None).stderr


def test_the_python_example_sees_each_period_once_across_a_restart(lab):
    job = lab.start(mpirun("openmpi", 2, *OWN_NODE, build("ring.c")))
    lab.until(lambda profile: len(profile["ranks"]) == 2)
    lab.env["PATH"] = f"{PREFIX}/bin:{lab.env['PATH']}"
    follower = lab.spawn(["/usr/bin/python3", TOP / "examples/follow.py"])

    def lines():
        return follower.log.with_suffix(".out").read_text().splitlines()

    until(lines)
    lab.ranktap("stop")
    lab.ranktap("serve")
    seen = len(lines())
    until(lambda: len(lines()) > seen + 3)
    lab.finish(job)
    *periods, verdict = follower.result().stdout.splitlines()
    profile = lab.whole_profile()
    assert verdict == profile.job["verdict"]
    assert sum(int(line.split()[-3]) for line in periods) == profile.total("sent_bytes")


def test_a_series_adds_up_over_any_range_and_resolution(lab):
    lab.ranktap("serve")
    lab.call(
        [
            GENERATOR,
            "--home",
            lab.home,
            "--nodes=2",
            "--ranks_per_node=2",
            "--regions=3",
            "--periods=200",
            "--simulated_time",
        ]
    )
    profile = lab.profile()

    def series(metric, **request):
        steps = ask(lab, "GetSeries", job="last", metrics=[metric], **request)["steps"]
        assert all(list(step["figures"]) == [metric] for step in steps)
        return [int(step["figures"][metric]["total"]) for step in steps]

    fine = series("sent_bytes")
    assert (len(fine), sum(fine)) == (200, profile.total("sent_bytes"))
    assert series("sent_bytes", maxSteps=1) == [sum(fine)]
    assert series("sent_bytes", range={"beginNs": 50e9, "endNs": 70e9}) == fine[50:70]
    assert series("sent_bytes", range={"beginNs": 64e9}, maxSteps=17) == [
        sum(fine[at : at + 8]) for at in range(64, 200, 8)
    ]
    assert sum(series("sent_bytes", ranks=[{"first": 3, "last": 3}])) == profile.total(
        "sent_bytes", rank=3
    )
    (row,) = [
        row for row in ask(lab, "ListRows", job="last")["rows"] if row.get("name") == "kernel 1"
    ]
    assert sum(series("calls", row=row["id"], maxSteps=9)) == profile.total(
        "calls", "regions", path=["kernel 1"]
    )


def test_a_wrong_argument_gets_its_status_and_names_its_field(lab):
    short_job(lab, "a")
    backwards = [{"first": 3, "last": 1}]
    for method, request, code, field in [
        ("GetJob", {"job": " "}, "invalid_argument", "job"),
        ("ListJobs", {"pageSize": -1}, "invalid_argument", "page_size"),
        ("ListJobs", {"pageToken": "x"}, "invalid_argument", "page_token"),
        ("ListJobs", {"filter": "size > 1"}, "invalid_argument", "filter"),
        ("ListRows", {"job": "a", "ranks": backwards}, "invalid_argument", "ranks"),
        ("ListRows", {"job": "a", "kinds": [99]}, "invalid_argument", "kinds"),
        ("ListRows", {"job": "a", "epoch": 5}, "not_found", "epoch"),
        ("GetTraffic", {"job": "a", "ranks": backwards}, "invalid_argument", "ranks"),
        ("GetTimeline", {"job": "a", "range": {"beginNs": -1}}, "invalid_argument", "range"),
        ("GetSeries", {"job": "a", "metrics": ["speed"]}, "invalid_argument", "metrics"),
        ("GetSeries", {"job": "a", "row": 5}, "not_found", "row"),
        ("GetCallTree", {"job": "a", "inspection": 5}, "not_found", "inspection"),
        ("InspectJob", {"job": "a"}, "invalid_argument", "inspection.kind"),
        ("CompareJobs", {"a": "a"}, "invalid_argument", "b"),
        ("CompareJobs", {"a": "a", "b": "none"}, "not_found", "b"),
        (
            "CompareJobs",
            {"a": "a", "b": "a", "bRange": {"beginNs": 1e15}},
            "out_of_range",
            "b_range",
        ),
        ("LabelJob", {"job": "a", "labels": {"a b": "c"}}, "invalid_argument", "labels"),
        (
            "LabelJob",
            {"job": "a", "labels": {f"k{n}": "v" for n in range(33)}},
            "invalid_argument",
            "labels",
        ),
    ]:
        error = ask(lab, method, **request)
        assert (error["code"], error["message"].split(":")[0]) == (code, field), method
    assert lab.profile().job["labels"] == {}


def test_jobs_are_labelled_filtered_and_removed_while_they_are_listed(lab):
    for name in "abcd":
        short_job(lab, name)
    assert (
        lab.ranktap("label", "b", "mesh=very fine", "by=\x1b[31m").stdout
        == "by=\\x1b[31m\nmesh=very fine\n"
    )
    assert json.loads(lab.ranktap("label", "b", "by=", "--json").stdout) == {"mesh": "very fine"}
    assert json.loads(lab.ranktap("report", "b", "--json").stdout)["job"]["labels"] == {
        "mesh": "very fine"
    }
    listed = lab.ranktap("jobs", "--filter", 'labels.mesh = "very fine" state=finished', "--json")
    assert [job["name"] for job in json.loads(listed.stdout)] == ["b"]

    page = {}
    while page.get("nextPageToken") or not page:
        page = ask(
            lab, "ListJobs", pageSize=1, filter="name != c", pageToken=page.get("nextPageToken", "")
        )
        for job in page.get("jobs", []):
            lab.ranktap("rm", job["id"])
    assert [job["name"] for job in lab.json("jobs")] == ["c"]

    assert "six digits" in lab.ranktap("rm", lab.profile().job["id"][:3], status=1).stderr

    lab.start(mpirun("openmpi", 2, build("ring.c")))
    lab.until(lambda profile: profile.job["name"] == "ring")
    assert "is running" in lab.ranktap("rm", "last", status=1).stderr


def test_metrics_pass_promtool_and_do_not_grow_with_a_job(lab):
    short_job(lab, 'a"b\\c\nd')
    for nodes in (1, 4):
        lab.call(
            [GENERATOR, "--home", lab.home, f"--nodes={nodes}", "--periods=1", "--simulated_time"]
        )
    text = fetch(lab, "metrics")
    assert lab.call(["promtool", "check", "metrics"], stdin=text).stderr == ""
    large, small, _ = (text.count(f'id="{job["id"]}"') for job in lab.json("jobs"))
    assert 10 < small == large < 30
    assert fetch(lab, "metrics", Accept="application/openmetrics-text").endswith("\n# EOF\n")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        DIRECT.open(lab.connection()["url"] + "metrics")


def test_prometheus_scrapes_a_stuck_job(lab):
    name = 'a"b\\c'
    lab.start(
        mpirun("openmpi", 2, build("inside.c"), "spin"), "--stall-after", "500ms", "--name", name
    )
    lab.until(lambda profile: profile["ranks"])
    connection = lab.connection()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (lab.folder / "token").write_text(connection["token"])
    # As the manual gives it.
    config = re.search(r"(?s)```yaml\n(.*?)```", (TOP / "docs/api.md").read_text())[1]
    (lab.folder / "config").write_text(
        config.replace("PORT", str(connection["http_port"])) + "    scrape_interval: 1s\n"
    )
    lab.spawn(
        [
            "prometheus",
            "--config.file=config",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
        ]
    )

    def stuck():
        query = urllib.parse.quote("ranktap_job_stuck_seconds > 0")
        with suppress(OSError):
            return json.load(DIRECT.open(f"http://{address}/api/v1/query?query={query}"))["data"][
                "result"
            ]

    assert until(stuck)[0]["metric"]["name"] == name
