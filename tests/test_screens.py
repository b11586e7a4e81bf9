"""Screens of awkward jobs, which must not mislead; and the report of one screen."""

import os
import pty
import re
import signal
import subprocess
from itertools import groupby

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.harness.browser import click, flaws, reshape, settle, texts, visit
from tests.harness.lab import GENERATOR, build, mpirun, until
from tests.harness.wire import Node, Wire
from tests.test_dashboard import number, open_page, shown


def awkward(lab, ranks, *flags):
    job = lab.start(mpirun("openmpi", ranks, build("awkward.c", link=True)), *flags)
    lab.until(lambda profile: profile.job["seconds"] > 1 and len(profile["ranks"]) == ranks)
    return job


def is_in_sight(browser, selector):
    return browser.execute_script(
        "const box = document.querySelector(arguments[0])?.getBoundingClientRect();"
        "return box && box.top >= 0 && box.bottom <= innerHeight + 1",
        selector,
    )


def ends_show(browser, box):
    """For each long name in such a box."""
    return browser.execute_script(
        """return [...document.querySelectorAll(arguments[0] + " .head")].map((head) => {
          const end = new Range();
          end.selectNode(head.nextSibling);
          const room = head.closest(arguments[0]).getBoundingClientRect();
          return end.getBoundingClientRect().right <= room.right;
        })""",
        box,
    )


def on_a_terminal(lab, *words):
    terminal, other_end = pty.openpty()
    with subprocess.Popen([lab.program, *words], stdout=other_end, env=lab.env):
        os.close(other_end)
        return subprocess.run(
            ["cat"], stdin=terminal, capture_output=True, text=True, check=False
        ).stdout


def test_shares_notices_and_empty_messages_are_as_in_the_report(lab, browser):
    job = awkward(lab, 2)
    (lab.folder / "stop").touch()
    job.result()
    report = lab.ranktap("report").stdout
    open_page(lab, browser, "#/jobs/last/mpi")
    share = re.search(r"^MPI_Bcast +[\d,]+ +(\S+%)", report, re.M)[1]
    assert shown(browser, "#functions", Function="MPI_Bcast")["Share"] == share
    assert "MPI_Pcontrol" in texts(browser, "#notices")[0]
    assert re.match(r"From rank 0 to rank 1: 0 B in [1-9]", texts(browser, "#pair")[0])
    for ranks in ("9999", "1-0"):
        visit(browser, f"#/jobs/last/ranks?ranks={ranks}")
        assert "from 0 to 1" in texts(browser, "#heat [role=alert]")[0]

    short = on_a_terminal(lab, "report")
    assert len(short.splitlines()) <= 24
    for words in (
        "finished",
        "Account",
        "MPI_Pcontrol",
        "region twice",
        "ranktap report last --full",
    ):
        assert words in short
    assert on_a_terminal(lab, "report", "--full") == report


def test_deep_long_and_flat_regions_can_be_read(lab, browser):
    awkward(lab, 1)
    reshape(browser, 800, 600, False)
    open_page(lab, browser, "#/jobs/last/regions")
    assert "d29" not in texts(browser, "#icicle a")
    click(browser, "#deeper a")
    assert "d29" in texts(browser, "#icicle a")

    visit(browser, "#/jobs/last/regions")
    assert ends_show(browser, "#icicle a") == [True, True]
    visit(browser, "#/jobs/last/regions?shape=flat")
    assert ends_show(browser, "#regions td") == [True, True]
    click(browser, "//td/a[. = 'twice']")
    until(lambda: is_in_sight(browser, "#history .chart"))
    share = number(shown(browser, "#regions", Region="twice")["Share"])
    assert number(texts(browser, "#history strong")[0]) == pytest.approx(share, abs=0.1)

    click(browser, "//button[. = 'Pause']")
    click(browser, "#reset")
    assert "Pause" in texts(browser, ".job-head button")


def test_a_chain_of_waiters_is_a_chain_and_outlasts_its_job(lab, browser):
    job = awkward(lab, 5, "--stall-after", "1s")
    open_page(lab, browser, "#/jobs/last/now")
    click(browser, ".take")
    until(lambda: texts(browser, "#stacks"))
    (lab.folder / "hang").touch()
    until(lambda: "for a finding" in texts(browser, "#stack-list :checked")[0])
    click(browser, "#stack-list option:last-child")
    assert texts(browser, "#older") != []

    job.terminate()
    job.result(None)
    visit(browser, "#/jobs/last")
    until(lambda: texts(browser, ".job-head .state") == ["aborted"])
    click(browser, "//li[.//span[. = 'stall']]/a")
    cards = until(lambda: browser.find_elements(By.CSS_SELECTOR, "#waits .card"))
    names = [card.text.splitlines()[0] for card in cards]
    assert names == ["rank 0", "rank 1", "rank 2", "ranks 3\u20134"]
    assert (len({card.rect["y"] for card in cards}), len(texts(browser, ".arrow"))) == (4, 3)
    assert texts(browser, "#wait-picture h2") == ["Who waited for whom"]
    assert flaws(browser) == []


def test_a_sample_with_nothing_in_it_says_why(lab, browser):
    lab.start(mpirun("openmpi", 1, build("paced.c", link=True), 100_000))
    lab.until(lambda profile: profile["ranks"])
    lab.ranktap("sample", "--for", "300ms")
    open_page(lab, browser, "#/jobs/last/regions?of=samples")
    assert "slept or were in the kernel" in texts(browser, "#region-picture")[0]
    assert "One can be taken" not in texts(browser, "#region-picture")[0]


def test_a_crashed_rank_is_marked_in_the_stacks(lab, browser):
    job = awkward(lab, 3, "--stall-after", "1h")
    (lab.folder / "hang").touch()
    until(lambda: "MPI_Recv" in (text := lab.ranktap("stacks").stdout) and "usleep" not in text)
    os.kill(lab.profile().row("ranks", rank=0)["pid"], signal.SIGKILL)
    job.result(None)
    lab.until(lambda profile: profile.findings("crash"))
    open_page(lab, browser, "#/jobs/last/now")
    assert "sleep" in " ".join(until(lambda: texts(browser, "#stacks .blamed")))


def test_stacks_from_before_a_hang_say_so_also_beside_a_crash(lab, browser):
    job = awkward(lab, 3, "--stall-after", "1s")
    lab.ranktap("stacks")
    (lab.folder / "hang").touch()
    lab.until(lambda profile: profile.findings("stall"))
    open_page(lab, browser, "#/jobs/last/now")
    until(lambda: "for a finding" in "".join(texts(browser, "#stack-list :checked")))
    os.kill(lab.profile().row("ranks", rank=1)["pid"], signal.SIGSEGV)
    job.result(None)
    lab.until(lambda profile: profile.findings("crash"))
    until(lambda: "SIGSEGV" in texts(browser, "body")[0])
    click(browser, "#stack-list option:last-child")
    assert until(lambda: texts(browser, "#older")) == ["These are from before the hang began."]


def test_samples_that_miss_much_of_the_time_say_so(user, browser):
    user.run(mpirun("openmpi", 1, user.own(build("brief_threads.c"))), "--sample")
    notice = re.search(r"The samples stand for \S+ of", user.ranktap("report").stdout)[0]
    open_page(user, browser, "#/jobs/last/regions?of=samples")
    assert notice in texts(browser, "#region-picture")[0]


def test_the_time_before_a_loop_begins_is_not_hatched(lab, browser):
    script = (
        "import time; from mpi4py import MPI; time.sleep(2)\n"
        "for _ in range(200): time.sleep(0.01); MPI.COMM_WORLD.Barrier()"
    )
    lab.run(mpirun("openmpi", 1, "/usr/bin/python3", "-c", script), "--period", "250ms")
    rates = Wire(lab.connection()).GetPulse(job="last").per_second
    assert -2 in rates
    open_page(lab, browser, "#/jobs/last")
    gaps = sum(rate == -1 for rate, _ in groupby(rates))  # Where the agent was held up.
    assert (len(texts(browser, "#pulse .track")), len(texts(browser, "#pulse .gap"))) == (1, gaps)


def test_a_last_sliver_is_no_rate_of_its_own(lab, browser):
    lab.ranktap("serve")
    node = Node(Wire(lab.connection()), "a" * 12)
    for period in range(3):
        node.send(period, {"time_ns": 10**9, "sent_bytes": 4000})
    rank = {"state": "FINISHED", "totals": {"time_ns": 3_010_000_000}}
    node.send(3, {"time_ns": 10**7, "sent_bytes": 1000}, snapshots=[{"revision": 1, "rank": rank}])
    node.close()
    lab.until(lambda profile: profile.job["state"] == "finished")
    open_page(lab, browser, "#/jobs/last")
    track = browser.find_element(By.CSS_SELECTOR, "#traffic .track")
    track.send_keys(Keys.ARROW_RIGHT * 60)
    until(lambda: texts(browser, "#traffic .legend strong")[0] == "4.95 kB/s")
    assert browser.find_elements(By.CSS_SELECTOR, ".track .gap") == []


@pytest.mark.alone
def test_a_slowdown_leads_to_the_pace(lab, browser):
    lab.start(mpirun("openmpi", 1, build("inside.c"), "loop"))
    lab.until(lambda profile: profile.job["seconds"] > 5)
    (lab.folder / "slow").touch()
    lab.until(lambda profile: profile.findings("slowdown"))
    reshape(browser, 1280, 500, False)
    open_page(lab, browser, "#/jobs/last")
    click(browser, "//li[.//span[. = 'slowdown']]/a")
    until(lambda: is_in_sight(browser, "#pulse"))


def simulated(lab, *shape):
    lab.ranktap("serve")
    lab.call([GENERATOR, "--home", lab.home, *shape, "--periods=8", "--simulated_time"])


def test_the_heat_map_answers_to_keys_and_to_a_finger(lab, browser):
    simulated(lab, "--nodes=1", "--ranks_per_node=4", "--regions=3")
    open_page(lab, browser, "#/jobs/last/ranks")
    browser.find_element(By.CSS_SELECTOR, "#heat .track").send_keys(Keys.ARROW_DOWN * 3)
    until(lambda: texts(browser, "#readout")[0].startswith("rank 2 on"))
    ActionChains(browser).send_keys(Keys.ENTER).perform()
    until(lambda: texts(browser, "#rank h2") == ["Rank 2"])

    visit(browser, "#/jobs/last/ranks")
    box = browser.find_element(By.CSS_SELECTOR, "#heat .track").rect
    point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] * 7 / 8}
    for kind, points in (("touchStart", [point]), ("touchEnd", [])):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    until(lambda: texts(browser, "#rank h2") == ["Rank 3"])


def test_every_link_of_an_exported_page_leads_somewhere(lab, browser):
    simulated(lab, "--nodes=4", "--regions=40", "--stragglers=321")
    lab.ranktap("export", "-o", "job.html")
    browser.get((lab.folder / "job.html").as_uri())
    links = set()
    for screen in ("", "/ranks", "/ranks/321", "/regions", "/regions?shape=flat", "/mpi", "/now"):
        visit(browser, f"#/jobs/last{screen}")
        assert texts(browser, ".refused") == []
        links |= set(browser.execute_script("return [...document.links].map((a) => a.hash)"))
    assert len(links) > 50
    for link in sorted(links):
        browser.execute_script("location.hash = arguments[0]", link)
        settle(browser)
        assert (link, texts(browser, ".refused")) == (link, [])
