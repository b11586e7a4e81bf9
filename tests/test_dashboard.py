"""The page, in Chromium."""

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from tests.harness.browser import texts
from tests.harness.lab import build, mpirun, until


def calls_shown(browser, function):
    rows = [row.split("\t") for row in texts(browser, "#functions tbody tr")]
    return sum(int(row[1].replace(",", "")) for row in rows if row[0] == function)


def test_it_follows_a_job_from_start_to_end_without_a_reload(lab, browser):
    lab.ranktap("serve")
    browser.get(lab.json("status")["url"])
    assert "ranktap run --" in until(lambda: texts(browser, ".empty"))[0]
    assert "token" not in browser.current_url
    browser.execute_script("window.neverReloaded = true")

    job = lab.start(mpirun("openmpi", 2, build("ring.c")))
    until(lambda: texts(browser, "#jobs a") == ["ring"])
    browser.find_element(By.LINK_TEXT, "ring").click()
    early = until(lambda: calls_shown(browser, "MPI_Recv"))
    until(lambda: calls_shown(browser, "MPI_Recv") > early)
    assert texts(browser, ".state") == ["running"]

    laps = lab.finish(job)
    until(
        lambda: (
            texts(browser, ".state") == ["finished"]
            and calls_shown(browser, "MPI_Recv") == 2 * laps
        )
    )
    until(lambda: texts(browser, "#verdict") == [lab.profile().job["verdict"]])
    heat_map = browser.find_element(By.CLASS_NAME, "heat-map")
    ActionChains(browser).move_to_element_with_offset(heat_map, 0, 10).perform()
    until(lambda: "rank 1" in texts(browser, "#readout")[0])
    assert browser.execute_script(
        "const [canvas] = arguments;"
        "return canvas.getContext('2d').getImageData(0, 0, canvas.width, 2).data.some(Boolean)",
        heat_map,
    )
    assert browser.execute_script("return window.neverReloaded")
    assert browser.get_log("browser") == []


def test_a_finding_appears_with_its_evidence(lab, browser):
    lab.start(
        mpirun("openmpi", 3, build("faults.c", link=True), "deadlock-receives"),
        "--stall-after",
        "500ms",
    )
    lab.until(lambda profile: profile["ranks"])
    browser.get(lab.json("status")["url"] + "#/jobs/last")
    until(lambda: texts(browser, "#findings .grave .kind") == ["deadlock"])
    browser.find_element(By.CSS_SELECTOR, "#findings .grave summary").click()
    until(
        lambda: any(
            "rank 0: waiting in MPI_Barrier" in line for line in texts(browser, "#findings li")
        )
    )
    assert "load balance" in texts(browser, "#efficiency")[0]


def test_the_pulse_says_its_site_and_counts_another(lab, browser):
    lab.start(mpirun("openmpi", 1, build("inside.c"), "loop"))
    lab.until(lambda profile: profile.job["seconds"] > 1)
    browser.get(lab.json("status")["url"] + "#/jobs/last")
    assert until(lambda: texts(browser, "#pulse :checked"))[0].startswith(
        "MPI_Allreduce at inside.c"
    )

    def rate():
        return float(texts(browser, "#pulse label")[0].split()[0].replace(",", ""))

    steps = rate()
    browser.find_element(By.XPATH, "//option[starts-with(., 'MPI_Sendrecv')]").click()
    until(lambda: rate() > 5 * steps)


def test_hostile_names_stay_text(lab, browser):
    name = "<b>" + "x" * 500
    lab.run([build("regions.cc", None, link=True), "names"], "--name", name)
    browser.get(lab.json("status")["url"] + "#/jobs/last")
    assert "<img src=x onerror=alert(1)>" in until(lambda: texts(browser, "#regions .name"))
    assert texts(browser, "h1") == [name]
    assert texts(browser, "img, b") == []
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_trouble_is_shown_and_heals_by_itself(lab, browser):
    lab.ranktap("serve")
    browser.get(lab.json("status")["url"] + "#/jobs/later")
    assert 'no job is called "later"' in until(lambda: texts(browser, ".trouble"))[0]
    lab.ranktap("stop")
    until(lambda: "does not answer" in texts(browser, ".trouble")[0])
    lab.run([build("regions.cc", None, link=True), "scopes"], "--name", "later")
    until(lambda: texts(browser, "h1") == ["later"] and not texts(browser, ".trouble"))
