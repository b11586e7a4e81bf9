"""Who sees what on a shared collector."""

import json
import ssl
import urllib.error
import urllib.request
from pathlib import Path

import grpc
import pytest

from tests.harness.lab import build, mpirun, until
from tests.harness.wire import Node, Wire, refusal, schema

ADAS, ALSO_ADAS, BOBS = "aaaaaaaaaaaa", "aaaaaaaaaaab", "bbbbbbbbbbbb"
CHANGES = {
    "LabelJob",
    "DeleteJob",
    "RefreshJob",
    "InspectJob",
    "DetachJob",
    "MoveJob",
    "ImportJob",
    "Deliver",
}


def add_user(lab, name, *flags):
    lab.ranktap("token", "add", name, *flags)
    return json.loads((lab.folder / f"{name}.json").read_text())


def http(connection, token, path, body=None, context=None):
    headers = {"Content-Type": "application/json"}
    if token is not None:
        headers["Authorization"] = "Bearer " + token
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    request = urllib.request.Request(
        connection["url"] + path, None if body is None else json.dumps(body).encode(), headers
    )
    try:
        with opener.open(request) as response:
            return response.status, response.read().decode(errors="replace")
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


@pytest.fixture
def site(lab, store):
    """The tokens of Ada, of Bob and of a link to one of Ada's two jobs."""
    lab.ranktap("serve", *store)
    tokens = {name: add_user(lab, name)["token"] for name in ("ada", "bob")}
    for job, user in ((ADAS, "ada"), (ALSO_ADAS, "ada"), (BOBS, "bob")):
        node = Node(Wire(lab.connection(), tokens[user]), job)
        node.description["user"] = "someone-else"
        node.send(0, snapshots=[{"revision": 1, "rank": {"state": "FINISHED"}}])
        node.close()
    shared = lab.ranktap("share", ADAS, "--collector", "ada.json", "--json").stdout
    return tokens | {"link": json.loads(shared)["token"]}


def request_about(lab, name, job):
    """One that is sound enough to get as far as looking for the job; None if it names none."""
    special = {
        "CompareJobs": {"a": job, "b": job},
        "GetScaling": {"jobs": [job]},
        "ExportJob": {"job": job, "format": "json"},
        "InspectJob": {"job": job, "inspection": {"kind": "STACKS"}},
        "MoveJob": {"job": job, "to": {"token": "t", "certificate": "c"}},
        "Deliver": {"version": 1, "job": {"id": job, "ranks": 1, "period_ns": 1}},
    }
    if name == "ImportJob":
        pieces = Wire(lab.connection()).ExportJob(job=job, format="ranktap")
        return {"data": b"".join(piece.data for piece in pieces)}
    has_job = "job" in schema().methods[name].input_type.fields_by_name
    return special.get(name, {"job": job} if has_job else None)


def test_every_rpc_with_no_token_a_wrong_one_another_users_and_a_link(lab, site):
    connection = lab.connection()
    before = Wire(connection).ListJobs()
    codes = {"UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403, "NOT_FOUND": 404, "OK": 200}

    def outcome(token, name, request):
        """By gRPC, and the same by HTTP."""
        code, _ = refusal(getattr(Wire(connection, token), name), **request or {})
        method = schema().methods[name]
        if not method.client_streaming and not method.server_streaming:
            path = f"{method.containing_service.full_name}/{name}"
            assert http(connection, token, path, request or {})[0] == codes[code], name
        return code

    assert len(schema().methods) >= 30
    for name, method in schema().methods.items():
        request = request_about(lab, name, ADAS)
        for token in (None, "", "wrong", site["ada"][:-1]):
            assert outcome(token, name, request) == "UNAUTHENTICATED", name

        if request is not None:
            expected = "PERMISSION_DENIED" if name in ("ImportJob", "Deliver") else "NOT_FOUND"
            assert outcome(site["bob"], name, request) == expected, name

        if name in CHANGES or method.containing_service.name == "Admin":
            assert outcome(site["link"], name, request) == "PERMISSION_DENIED", name
        elif request is not None:
            # Whatever the owner gets, and nothing of her other job.
            own = refusal(getattr(Wire(connection, site["ada"]), name), **request)
            assert refusal(getattr(Wire(connection, site["link"]), name), **request) == own, name
            assert outcome(site["link"], name, request_about(lab, name, ALSO_ADAS)) == "NOT_FOUND"
    assert Wire(connection).ListJobs() == before

    def ids(token):
        return {job.id for job in Wire(connection, token).ListJobs().jobs}

    assert [ids(token) for token in site.values()] == [{ADAS, ALSO_ADAS}, {BOBS}, {ADAS}]
    bob = Wire(connection, site["bob"])
    assert {bob.GetJob(job=name).id for name in ("last", "made-up")} == {BOBS}
    assert refusal(bob.GetJob, job="aaa")[0] == "NOT_FOUND"
    assert refusal(bob.StopCollector)[0] == "PERMISSION_DENIED"
    assert refusal(bob.CreateToken, user="bob", is_admin=True)[0] == "PERMISSION_DENIED"
    assert (bob.GetCollector().token, bob.GetCollector().HasField("health")) == (site["bob"], False)
    assert [token.user for token in bob.ListTokens().tokens] == ["bob"]
    for token in Wire(connection, site["ada"]).ListTokens().tokens:
        assert refusal(bob.DeleteToken, id=token.id)[0] == "NOT_FOUND"


def test_every_route_with_the_same(lab, site):
    connection = lab.connection()
    export = f"export?format=json&job={ADAS}"
    for path in ("", "app.js", "metrics", export):
        assert [http(connection, token, path)[0] for token in (None, "wrong")] == [401, 401], path
    assert [http(connection, token, export)[0] for token in site.values()] == [200, 404, 200]
    assert http(connection, site["link"], f"export?format=json&job={ALSO_ADAS}")[0] == 404

    def seen(token, path):
        text = http(connection, token, path)[1]
        return {word for word in (ADAS, ALSO_ADAS, BOBS, "ranktap_collector_") if word in text}

    assert [seen(token, "metrics") for token in site.values()] == [
        {ADAS, ALSO_ADAS},
        {BOBS},
        {ADAS},
    ]
    assert len(seen(connection["token"], "metrics")) == 4


def test_a_revoked_token_and_an_expired_link_stop_working(lab):
    ada = add_user(lab, "ada")
    node = Node(Wire(ada), ADAS)
    node.send(0)
    watch = Wire(ada).open("WatchJob", [schema().WatchJobRequest(job=ADAS)])
    next(watch)
    link = json.loads(lab.ranktap("share", "--for", "10s", "--json").stdout)
    assert link["url"] == f"{ada['url']}?token={link['token']}#/jobs/{ADAS}"
    assert Wire(ada, link["token"]).GetJob(job="last").id == ADAS

    (token,) = (
        each
        for each in json.loads(lab.ranktap("token", "list", "--json").stdout)
        if not each["job"]
    )
    lab.ranktap("token", "revoke", token["id"])
    assert refusal(list, watch)[0] == refusal(node.send, 1)[0] == "UNAUTHENTICATED"
    assert "wrong or ended" in lab.ranktap("jobs", "--collector", "ada.json", status=1).stderr
    until(lambda: refusal(Wire(ada, link["token"]).GetJob, job=ADAS)[0] == "UNAUTHENTICATED")
    assert "No token" in lab.ranktap("token", "list").stdout


def test_no_token_is_in_the_store_a_log_an_export_or_the_process_list(lab):
    secrets = [add_user(lab, "ada")["token"], lab.connection()["token"]]
    assert (lab.folder / "ada.json").stat().st_mode & 0o077 == 0
    job = lab.start(mpirun("openmpi", 2, build("ring.c")), "--collector", "ada.json")
    assert lab.until(lambda profile: len(profile["ranks"]) == 2).job["user"] == "ada"
    secrets.append(json.loads(lab.ranktap("share", "--json").stdout)["token"])
    texts = [
        Path(f"/proc/{pid}/{part}").read_bytes()
        for name in ("ranktap", "ranktap-agent", "ring")
        for pid in lab.processes(name)
        for part in ("cmdline", "environ")
    ]
    lab.finish(job)
    texts.append(job.result().stderr.encode())
    wire = Wire(lab.connection())
    for each in wire.ListFormats().formats:
        texts.append(b"".join(piece.data for piece in wire.ExportJob(job="last", format=each.name)))
    texts += [file.read_bytes() for file in (*lab.home.glob("store*"), lab.home / "collector.log")]
    assert not [secret for secret in secrets if any(secret.encode() in text for text in texts)]


def test_a_sites_own_certificate_serves_browsers_and_scripts_beside_agents(lab):
    def certify(name):
        words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
        words += " -addext subjectAltName=DNS:localhost"
        lab.call(["openssl", *words.split(), "-keyout", f"{name}.key", "-out", f"{name}.pem"])

    certify("site")
    certify("other")
    wrong = lab.ranktap("serve", "--certificate", "site.pem", "--key", "other.key", status=1)
    assert "other.key is not the key of" in wrong.stderr
    lab.ranktap(
        "serve", "--certificate", "site.pem", "--key", "site.key", "--url", "https://tap.example"
    )
    connection = lab.connection()
    assert lab.json("status")["url"].startswith("https://tap.example/?token=")
    lab.run([build("regions.cc", None, link=True), "scopes"])

    trusted = ssl.create_default_context(cafile=lab.folder / "site.pem")
    page = {"url": f"https://localhost:{connection['http_port']}/"}
    assert http(page, connection["token"], "", context=trusted)[0] == 200
    wire = Wire(connection)
    credentials = grpc.ssl_channel_credentials((lab.folder / "site.pem").read_bytes())
    wire.channel = grpc.secure_channel(
        f"localhost:{connection['tls_port']}", credentials, [("grpc.enable_http_proxy", 0)]
    )
    assert len(wire.ListJobs().jobs) == 1


def test_a_link_ends_with_its_job(lab, site):
    archive = request_about(lab, "ImportJob", ADAS)
    Wire(lab.connection(), site["ada"]).DeleteJob(job=ADAS)
    assert Wire(lab.connection(), site["bob"]).ImportJob(**archive).job.user == "bob"
    assert refusal(Wire(lab.connection(), site["link"]).GetJob, job=ADAS)[0] == "UNAUTHENTICATED"
