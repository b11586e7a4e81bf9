"""On the dashboard: finding jobs among many, managing them, and seeing one by a link."""

import json
import re
import threading

from selenium.webdriver.common.by import By

from tests.harness.browser import click, flaws, settle, texts, visit
from tests.harness.lab import build, mpirun, until
from tests.harness.proxy import proxy
from tests.harness.wire import Node, Wire
from tests.test_dashboard import faulty, open_page


def made_up(lab, number, **description):
    node = Node(Wire(lab.connection()), f"{number:012x}")
    node.description |= description
    node.send(
        0, snapshots=[{"revision": 1, "rank": {"state": "FINISHED", "totals": {"time_ns": 1000}}}]
    )
    node.close()
    return f"{number:012x}"


def test_a_stuck_job_comes_first_however_many_are_newer(lab, browser):
    lab.start(faulty("deadlock-receives", 3), "--stall-after", "500ms", "--name", "old")
    lab.until(lambda profile: profile.findings("deadlock"))
    lab.ranktap("label", "old", "mesh=fine")
    wire = Wire(lab.connection())
    later = {"seconds": wire.GetJob(job="old").start_time.seconds + 1}
    for task in range(120):
        batch = {"id": f"9{task}", "array_id": "4800", "array_task": str(task)}
        made_up(lab, task, start_time=later, scheduler=batch)
    open_page(lab, browser)
    assert texts(browser, "#jobs strong") == ["old", "Array 4800"]
    assert texts(browser, "#jobs .label") == ["mesh=fine"]
    for words, found in (("stuck", "old"), ("4800", "Array 4800"), ("old, mesh=“fine”", "old")):
        visit(browser, f"#/?q={words}")
        assert texts(browser, "#jobs strong") == [found]
    visit(browser, "#/compare?q=old")
    assert texts(browser, ".side option")[1].startswith("old")


def test_the_list_does_not_paint_sleep_as_mpi(lab, browser):
    lab.run(mpirun("openmpi", 1, build("paced.c", link=True), 100))
    open_page(lab, browser)
    fills = (
        """return [...document.querySelectorAll(".sparkline path")].map((it) => it.style.fill)"""
    )
    assert "var(--sleep)" in until(lambda: browser.execute_script(fills))


def test_a_folded_family_shows_its_findings(lab, browser):
    lab.run(faulty("crash-segv", 3), "--name", "made-up", status=None)
    user = lab.until(lambda profile: profile.findings("crash")).job["user"]
    for number in range(7):
        made_up(lab, number, user=user, run_id=f"{number}")
    open_page(lab, browser)
    assert "finding" in texts(browser, "#jobs tbody tr:first-child .kind")[0]


def test_a_job_is_labelled_pinned_shared_and_removed_from_its_page(lab, browser):
    lab.ranktap("serve")
    job = made_up(lab, 1)
    open_page(lab, browser, f"#/jobs/{job}")
    click(browser, "//summary[. = 'Manage']")
    field = browser.find_element(By.NAME, "label")
    field.send_keys("no key=1\n")
    until(lambda: texts(browser, "#manage [role=alert]"))
    field.clear()
    field.send_keys(" mesh = very fine\n")
    click(browser, "//button[. = 'Pin']")
    until(lambda: lab.json("jobs")[0]["labels"] == {"mesh": "very fine", "pinned": "yes"})
    click(browser, "//button[starts-with(., 'mesh=')]")
    until(lambda: lab.json("jobs")[0]["labels"] == {"pinned": "yes"})
    click(browser, "//button[. = 'Share']")
    link = until(lambda: browser.find_elements(By.ID, "shared"))[0].get_attribute("value")
    token = link.split("token=")[1].split("#")[0]
    assert Wire(lab.connection(), token).GetJob(job="last").id == job
    assert [flaw for flaw in flaws(browser) if "LabelJob - " not in flaw] == []
    click(browser, "//button[. = 'Remove']")
    click(browser, "#manage .grave")
    until(lambda: texts(browser, "h1") == ["No jobs yet"])


def test_links_add_to_a_browsers_access_and_offer_only_what_they_allow(lab, browser):
    lab.start(mpirun("openmpi", 1, build("ring.c")))
    live = lab.until(lambda profile: profile["ranks"]).job["id"]
    other = made_up(lab, 1)
    links = [json.loads(lab.ranktap("share", job, "--json").stdout) for job in (live, other)]
    for link in links:
        browser.get(link["url"])
        settle(browser)
    visit(browser, f"#/jobs/{live}/now")
    assert texts(browser, "h1") == ["ring"]
    assert texts(browser, ".take, #manage, a[href*=compare]") == []

    tokens = json.loads(lab.ranktap("token", "list", "--json").stdout)
    lab.ranktap("token", "revoke", next(each["id"] for each in tokens if each["job"] == live))
    assert "Ask whoever shared it" in until(lambda: texts(browser, ".trouble"))[0]
    browser.get(links[0]["url"])
    assert "Ask whoever shared it" in texts(browser, "main")[0]
    assert "ranktap status" not in texts(browser, "main")[0]

    open_page(lab, browser)
    browser.get(links[1]["url"])
    settle(browser)
    assert "Manage" in texts(browser, "summary")
    visit(browser, "#/")
    assert sorted(texts(browser, "#jobs strong")) == ["made-up", "ring"]


def test_a_connection_that_hangs_is_noticed_and_replaced(lab, browser):
    lab.start(mpirun("openmpi", 1, build("ring.c")))
    lab.until(lambda profile: profile["ranks"])
    connection = lab.connection()
    hanging = threading.Event()
    with proxy(connection["http_port"], "/", True, hanging.is_set) as (url, _):
        browser.get(f"{url}?token={connection['token']}#/jobs/last")
        settle(browser)
        hanging.set()
        # Both waits are well under the 30 s after which a call gives up.
        assert "does not answer" in until(lambda: texts(browser, ".trouble"), 12)[0]
        until(lambda: re.search(r"heard ([5-9]|\d\d) s ago", texts(browser, "#facts")[0]))
        hanging.clear()
        until(
            lambda: not texts(browser, ".trouble") and "heard 0 s" in texts(browser, "#facts")[0],
            15,
        )


def test_a_download_that_fails_says_why(lab, browser):
    lab.ranktap("serve")
    open_page(lab, browser, f"#/jobs/{made_up(lab, 1)}")
    click(browser, "//summary[. = 'Download']")
    lab.ranktap("stop")
    browser.find_element(By.LINK_TEXT, "json").click()
    until(
        lambda: (
            texts(browser, "#download-status")
            == ["The download failed: the collector does not answer"]
        )
    )
