"""The dashboard in hard places: small and large, hostile names, proxies, a lost collector."""

import json
import time

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.harness.browser import click, flaws, reshape, save_downloads, settle, texts, visit
from tests.harness.lab import OWN_NODE, build, mpirun, until
from tests.harness.proxy import proxy

SCREENS = ["", "/ranks", "/ranks/1", "/regions", "/regions?shape=flat", "/mpi", "/now"]
HOSTILE = "<b><img src=x onerror=alert(1)>" + "W" * 500


def story(lab, *words, flags=(), seconds=1.5):
    job = lab.start(mpirun("openmpi", 2, *OWN_NODE, build("story.c", link=True), *words), *flags)
    lab.until(lambda profile: profile.job["seconds"] > seconds and len(profile["ranks"]) == 2)
    return job


@pytest.mark.parametrize(("width", "dark"), [(390, True), (800, False), (2560, True)])
def test_hostile_names_stay_text_and_every_screen_is_sound(lab, browser, width, dark):
    story(lab, HOSTILE, flags=("--name", HOSTILE, "--gauges", "cpu,memory", "--sample"))
    lab.ranktap("stacks")
    reshape(browser, width, 900, dark)
    browser.get(lab.json("status")["url"])
    jobs = [f"#/jobs/last{screen}" for screen in [*SCREENS, "/regions?of=samples"]]
    for fragment in ["#/", "#/compare?a=last&b=last", *jobs]:
        visit(browser, fragment)
        assert HOSTILE in texts(browser, "main")[0]
        assert texts(browser, "img, b, .refused") == []
        assert (fragment, flaws(browser)) == (fragment, [])


def test_an_exported_page_has_every_screen(lab, browser):
    story(lab, flags=["--sample"])
    lab.ranktap("stacks")
    lab.ranktap("export", "-o", "job.html")
    lab.ranktap("stop")
    browser.get((lab.folder / "job.html").as_uri())
    more = ["?from=0.2&to=0.9", "/ranks?vital=calls&ranks-by=-cpu_time_ns", "/regions?of=samples"]
    for screen in [*SCREENS, *more, "/mpi?call=MPI_Sendrecv&peers=nodes"]:
        visit(browser, f"#/jobs/last{screen}")
        assert len(texts(browser, "section")) > 0
        assert (screen, texts(browser, ".refused, .trouble, .take")) == (screen, [])
    assert texts(browser, "#history h2") == ["MPI_Sendrecv over time"]
    assert browser.get_log("browser") == []


def test_it_works_from_the_keyboard_and_explains_itself(lab, browser):
    story(lab)
    browser.get(lab.json("status")["url"] + "#/jobs/last")
    until(lambda: texts(browser, "#time .track"))

    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()

    def tab_to(selector):
        for _ in range(60):
            press(Keys.TAB)
            if browser.execute_script(
                "return document.activeElement.matches(arguments[0])", selector
            ):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#efficiency .term")
    assert "in which they compute" in until(lambda: texts(browser, "[role=tooltip]"))[0]
    tab_to("#time .track")
    press(Keys.ARROW_RIGHT)
    until(lambda: texts(browser, "#time .when")[0].startswith("at 0:"))
    press("+")
    until(lambda: "from=" in browser.current_url)
    press("0", "2")
    until(lambda: browser.current_url.endswith("/ranks") and texts(browser, "#ranks a"))
    tab_to("#ranks a")
    press(Keys.ENTER)
    until(lambda: texts(browser, "#rank h2") == ["Rank 0"])
    ActionChains(browser).move_to_element(
        browser.find_element(By.CSS_SELECTOR, "#time h2 .term")
    ).perform()
    until(lambda: texts(browser, "[role=tooltip]") == ["All the time of the ranks that reported."])


@pytest.mark.parametrize(
    ("prefix", "strips"), [("/", True), ("/user/me/proxy/80/", True), ("/node/login1/80/", False)]
)
def test_it_works_and_downloads_through_a_tunnel_or_a_portal(lab, browser, prefix, strips):
    lab.run([build("regions.cc", None, link=True), "scopes"])
    connection = lab.connection()
    save_downloads(browser, lab.folder)
    with proxy(connection["http_port"], prefix, strips) as (url, asked):
        browser.get(f"{url}?token={connection['token']}")
        click(browser, "#jobs a")
        click(browser, "//summary[. = 'Download']")
        assert len(until(lambda: texts(browser, "#downloads > li"))) == 8
        click(browser, "//a[. = 'json']")
        (saved,) = until(lambda: list(lab.folder.glob("regions-*.json")))
        assert flaws(browser) == []
    assert json.loads(saved.read_text()) == lab.profile()
    assert all(path.startswith(prefix) for path in asked)


def test_a_hidden_tab_asks_nothing(lab, browser):
    story(lab, seconds=0.3)
    connection = lab.connection()
    with proxy(connection["http_port"], "/", True) as (url, asked):
        browser.get(f"{url}?token={connection['token']}#/jobs/last")
        settle(browser)
        ours = browser.current_window_handle
        browser.switch_to.new_window("tab")

        def is_quiet():
            before = len(asked)
            time.sleep(2.5)  # It would ask twice.
            return len(asked) == before

        until(is_quiet, 15)
        before = len(asked)
        browser.switch_to.window(ours)
        until(lambda: len(asked) > before)


def test_a_wrong_token_and_odd_links_get_help(lab, browser):
    lab.run([build("regions.cc", None, link=True), "scopes"])
    connection = lab.connection()
    browser.get(connection["url"] + "?token=wrong#/jobs/last")
    assert "ranktap status" in texts(browser, ".empty")[0]
    assert [flaw for flaw in flaws(browser) if "401" not in flaw] == []
    browser.find_element(By.NAME, "token").send_keys(f" {connection['token']}\n")
    until(lambda: texts(browser, "h1") == ["regions"])

    visit(browser, "#/jobs/last/ranks/7")
    assert "1 rank" in texts(browser, ".empty")[0]
    odd = "?from=9e7&to=9e8&ranks=9-3&vital=%&node=x&top=1&stacks=z&senders=99&ranks-by=state"
    for screen in ["/nowhere", "/ranks", "/ranks/0", "/regions", "/mpi", "/now"]:
        for params in ("", odd):
            visit(browser, f"#/jobs/last{screen}{params}")
            assert texts(browser, ".refused, .trouble") == []
            assert not any(word in texts(browser, "main")[0] for word in ("NaN", "undefined"))
    assert flaws(browser) == []


def test_a_job_with_no_history_yet_says_so(lab, browser):
    lab.start(mpirun("openmpi", 2, build("ring.c")), "--period", "10m")
    lab.until(lambda profile: len(profile["ranks"]) == 2)
    browser.get(lab.json("status")["url"] + "#/jobs/last")
    assert "No history yet" in until(lambda: texts(browser, ".empty"))[0]
    for screen in SCREENS:
        visit(browser, f"#/jobs/last{screen}")
        assert not any(word in texts(browser, "main")[0] for word in ("NaN", "undefined"))
    assert flaws(browser) == []


def test_trouble_is_shown_and_heals_by_itself(lab, browser):
    lab.ranktap("serve")
    browser.get(lab.json("status")["url"] + "#/jobs/later")
    assert 'no job is called "later"' in until(lambda: texts(browser, ".refused"))[0]
    lab.run([build("regions.cc", None, link=True), "scopes"], "--name", "later")
    until(lambda: texts(browser, "h1") == ["later"])
    lab.ranktap("stop")
    assert "does not answer" in until(lambda: texts(browser, ".trouble"))[0]
    assert texts(browser, "#verdict")
    click(browser, "//a[. = 'Regions']")
    lab.ranktap("serve")
    until(lambda: texts(browser, "#regions") and not texts(browser, ".trouble"))
