"""Real jobs, followed in Chromium to their culprits."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.harness.browser import click, drag, flaws, settle, table, texts, visit
from tests.harness.lab import GENERATOR, OWN_NODE, TOP, build, mpirun, until


def open_page(lab, browser, fragment=""):
    browser.get(lab.json("status")["url"] + fragment)
    settle(browser)


def faulty(way, ranks):
    return mpirun("openmpi", ranks, build("faults.c", link=True), way)


def number(text):
    """The first figure in a text, in seconds, bytes or as a fraction."""
    value, unit = [*text.replace(",", "").replace("%", " %").split(), ""][:2]
    units = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "%": 0.01, "kB": 1e3, "MB": 1e6}
    return float(value) * units.get(unit, 1)


def shown(browser, selector, **cells):
    return next((row for row in table(browser, selector) if cells.items() <= row.items()), {})


def calls_shown(browser, function):
    return number(shown(browser, "#functions", Function=function).get("Calls", "0"))


def test_it_follows_a_job_from_start_to_end_without_a_reload(lab, browser):
    lab.ranktap("serve")
    open_page(lab, browser)
    assert "ranktap run --" in until(lambda: texts(browser, ".empty"))[0]
    assert "token" not in browser.current_url
    browser.execute_script("window.neverReloaded = true")

    job = lab.start(mpirun("openmpi", 2, build("ring.c")))
    click(browser, "//a[. = 'ring']")
    click(browser, "//a[. = 'MPI']")
    early = until(lambda: calls_shown(browser, "MPI_Recv"))
    until(lambda: calls_shown(browser, "MPI_Recv") > early)
    assert texts(browser, ".state") == ["running"]

    laps = lab.finish(job)
    until(lambda: calls_shown(browser, "MPI_Recv") == 2 * laps)
    until(lambda: browser.title == "ring: finished · ranktap")
    click(browser, "//a[. = 'Regions']")
    assert "no regions" in texts(browser, "#no-regions")[0]
    assert browser.execute_script("return window.neverReloaded")
    assert flaws(browser) == []


def test_a_healthy_job_shows_the_figures_of_the_api(lab, browser):
    job = lab.start(mpirun("openmpi", 2, *OWN_NODE, build("story.c", link=True)))
    lab.until(lambda profile: profile.job["seconds"] > 3)
    (lab.folder / "stop").touch()
    job.result()
    lab.whole_profile()
    api = lab.ask("GetJob")
    rows = lab.ask("ListRows")["rows"]

    def total(name, metric):
        row = next(row for row in rows if row.get("name") == name and "parent" in row)
        return int(row["figures"][metric]["total"])

    open_page(lab, browser, "#/jobs/last")
    assert texts(browser, "#verdict") == [api["verdict"]]
    in_mpi = int(api["totals"]["mpi_time_ns"]["total"]) / int(api["totals"]["time_ns"]["total"])
    assert number(texts(browser, "#shares strong")[1]) == pytest.approx(in_mpi, abs=0.006)
    _, waiting, transfer, *_ = map(number, texts(browser, "#time .legend strong"))
    assert waiting + transfer == pytest.approx(in_mpi, abs=0.011)
    tiles = dict(
        zip(*(texts(browser, f"#efficiency {it}") for it in ("dt", "strong")), strict=True)
    )
    parallel = number(tiles["Parallel efficiency"])
    assert parallel == pytest.approx(api["efficiency"]["parallel"], abs=0.006)
    assert set(texts(browser, ".lane button")) == {"checkpoint", "warm-up", "production"}
    assert {"Pulse", "Progress", "residual", "Memory of a rank"} <= set(texts(browser, "h2"))

    visit(browser, "#/jobs/last/regions")
    relax = shown(browser, "#regions", Region="relax")
    steps = total("relax", "calls") // 2
    assert number(relax["Calls"]) == 2 * steps
    assert number(relax["Time"]) == pytest.approx(total("relax", "time_ns") / 2e9, rel=0.006)
    click(browser, "//*[@id='icicle']/a[. = 'relax']")
    assert texts(browser, "#history h2") == ["relax over time"]
    assert number(texts(browser, "#history strong")[0]) > 0
    click(browser, "//a[. = 'Flat']")
    assert shown(browser, "#regions", Region="relax")["Time"] == relax["Time"]

    visit(browser, "#/jobs/last/mpi?call=MPI_Sendrecv&unit=bytes")
    (site,) = table(browser, "#sites")
    assert site["Site"].startswith("story.c:")
    assert number(site["Out"]) == pytest.approx(12000 * steps, rel=0.006)
    assert texts(browser, "#sizes small") == ["50%", "50%"]
    assert texts(browser, "#pair")[0].startswith("From rank 0 to rank 1")
    drag(browser, ".cells", (0.1, 0.8), (0.3, 0.9))
    assert texts(browser, "#pair")[0].startswith("From rank 1 to rank 0")
    assert number(texts(browser, "#pair strong")[0]) == pytest.approx(4000 * steps, rel=0.006)
    click(browser, "//a[. = 'Nodes']")
    assert texts(browser, "#pair")[0].startswith("From n0 to n1")


def test_a_dragged_stretch_narrows_what_can_follow_and_holds_still(lab, browser):
    lab.start(mpirun("openmpi", 2, build("story.c", link=True)))
    lab.until(lambda profile: profile.job["seconds"] > 3)
    open_page(lab, browser, "#/jobs/last")
    drag(browser, "#time .track", (0.3, 0.5), (0.6, 0.5))
    assert " to " in texts(browser, "#stretch")[0]
    assert texts(browser, ".verdict .scope") == ["whole run"]

    ActionChains(browser).send_keys("4").perform()
    narrowed = until(lambda: calls_shown(browser, "MPI_Allreduce"))
    ends = dict(pair.split("=") for pair in browser.current_url.split("?")[1].split("&"))
    stretch = {"beginNs": round(float(ends["from"]) * 1e9), "endNs": round(float(ends["to"]) * 1e9)}
    rows = lab.ask("ListRows", range=stretch)["rows"]
    (row,) = [row for row in rows if row.get("name") == "MPI_Allreduce"]
    assert narrowed == int(row["figures"]["calls"]["total"])
    assert texts(browser, "#function-list .scope") == []
    assert texts(browser, "#site-list .scope") == ["whole run"]

    sites = until(lambda: table(browser, "#sites"))
    facts = texts(browser, "#facts")
    until(lambda: texts(browser, "#facts") != facts)
    settle(browser)
    assert table(browser, "#sites") == sites
    click(browser, "#reset")
    until(lambda: calls_shown(browser, "MPI_Allreduce") > 2 * narrowed)
    browser.back()
    until(lambda: calls_shown(browser, "MPI_Allreduce") == narrowed)


@pytest.mark.alone
def test_an_unbalanced_job_leads_to_its_slow_rank(lab, browser):
    lab.start(faulty("straggler", 3))
    lab.until(lambda profile: profile.rows("findings", kind="straggler"))
    open_page(lab, browser, "#/jobs/last")
    click(browser, "//li[.//span[. = 'straggler']]/a")
    assert texts(browser, "#rank h2") == ["Rank 1"]
    assert number(shown(browser, "#regions", Region="work")["Share"]) > 0.7
    assert flaws(browser) == []

    click(browser, "//a[. = 'Ranks']")
    for _ in ("descending", "ascending"):
        click(browser, "//th/button[. = 'In MPI']")
    assert table(browser, "#ranks")[0]["Rank"] == "1"
    drag(browser, "#heat .track", (0.5, 0.5), (0.5, 0.5))
    assert texts(browser, "#rank h2") == ["Rank 1"]


def test_a_deadlock_leads_to_its_ranks_and_lines(lab, browser):
    lab.start(faulty("deadlock-receives", 3), "--stall-after", "500ms")
    lab.until(lambda profile: profile["stacks"])
    open_page(lab, browser)
    assert texts(browser, "#jobs .state") == ["stuck"]
    click(browser, "#jobs a")
    assert texts(browser, "#findings .grave .kind") == ["deadlock"]
    click(browser, "#findings .grave summary")
    assert any("rank 0: waiting in MPI_Barrier" in line for line in texts(browser, "#findings li"))

    click(browser, "#findings .grave .evidence")
    groups = {row["Ranks"]: row for row in table(browser, "#groups")}
    assert {ranks: row["Waits for"] for ranks, row in groups.items()} == {
        "rank 0": "rank 1, rank 2",
        "rank 1": "rank 2",
        "rank 2": "rank 1",
    }
    assert sorted(texts(browser, ".card.of-bad strong")) == ["rank 1", "rank 2"]
    assert len(texts(browser, "#waits .arrow")) == 4
    place = groups["rank 1"]["Where"].split()[2]
    source = (TOP / "tests/programs/faults.c").read_text().splitlines()
    assert "MPI_Recv" in source[int(place.removeprefix("faults.c:")) - 1]
    assert any(place in line for line in texts(browser, "#stacks .blamed"))
    assert flaws(browser) == []


def test_a_crash_leads_to_its_rank_and_region(lab, browser):
    lab.run(faulty("crash-segv", 3), status=None)
    lab.until(lambda profile: profile.rows("findings", kind="crash"))
    open_page(lab, browser, "#/jobs/last")
    assert texts(browser, "#verdict")[0].startswith("Aborted: rank 1")
    click(browser, "#findings .grave .evidence")
    first = table(browser, "#groups")[0]
    assert (first["Ranks"], first["Where"]) == ("rank 1", "solve")
    click(browser, "#groups .blamed a")
    assert "SIGSEGV" in texts(browser, "#rank .trouble")[0]
    assert flaws(browser) == []


def test_one_slow_rank_among_thousands_is_two_clicks_away(lab, browser):
    lab.ranktap("serve")
    shape = ["--nodes=16", "--regions=3", "--periods=8", "--stragglers=1234", "--simulated_time"]
    lab.call([GENERATOR, "--home", lab.home, *shape])
    open_page(lab, browser, "#/jobs/last/ranks")
    for _ in ("a band", "a rank"):
        down = browser.execute_script(
            """const canvas = document.querySelector(".heat-map");
            const {data} = canvas.getContext("2d").getImageData(0, 0, 1, canvas.height);
            const reds = data.filter((_, i) => i % 4 == 0);
            return (reds.indexOf(Math.min(...reds)) + 0.5) / canvas.height;"""
        )
        drag(browser, "#heat .track", (0.5, down), (0.5, down))
    assert texts(browser, "#rank h2") == ["Rank 1234"]


def test_buttons_take_a_sample_and_stacks(lab, browser):
    lab.start(mpirun("openmpi", 1, build("inside.c"), "spin"))
    lab.until(lambda profile: profile["ranks"])
    open_page(lab, browser, "#/jobs/last/regions")
    click(browser, ".take")
    until(lambda: "spin" in texts(browser, "#icicle a"))
    assert texts(browser, "#estimate")[0].startswith("Estimates, from")
    assert flaws(browser) == []
    click(browser, "//a[. = 'Now']")
    click(browser, ".take")
    until(lambda: any(line.strip().endswith(" spin") for line in texts(browser, "#stacks .name")))


def test_the_pulse_says_its_site_and_counts_another(lab, browser):
    lab.start(mpirun("openmpi", 1, build("inside.c"), "loop"))
    lab.until(lambda profile: profile.job["seconds"] > 1)
    open_page(lab, browser, "#/jobs/last")
    assert until(lambda: texts(browser, "#pulse :checked"))[0].startswith("MPI_Allreduce at inside")
    steps = number(texts(browser, "#pulse strong")[0])
    click(browser, "//option[starts-with(., 'MPI_Sendrecv')]")
    assert number(texts(browser, "#pulse strong")[0]) > 5 * steps


def test_jobs_are_grouped_searched_and_compared(lab, browser):
    program = build("story.c", link=True)
    (lab.folder / "stop").touch()
    lab.ranktap("serve")
    for task in "12":
        lab.env.update(SLURM_JOB_ID=f"7{task}", SLURM_ARRAY_JOB_ID="70", SLURM_ARRAY_TASK_ID=task)
        lab.run([program], "--name", f"sweep{task}")
    lab.env = {name: value for name, value in lab.env.items() if "SLURM" not in name}
    for ranks in (1, 2):
        lab.run(mpirun("openmpi", ranks, program))
    open_page(lab, browser)
    titles = ["Runs of story", "story", "story", "Array 70", "sweep2", "sweep1"]
    assert texts(browser, "#jobs strong") == titles
    assert flaws(browser) == []

    ActionChains(browser).send_keys("/", "ranks>1").perform()
    until(lambda: texts(browser, "#jobs strong") == ["story"])
    browser.find_element(By.ID, "search").send_keys(Keys.CONTROL, "a", Keys.NULL, "name=story")
    until(lambda: len(texts(browser, "#jobs input")) == 2)
    for box in (2, 1):
        click(browser, f"//tbody/tr[.//input][{box}]//input")
    click(browser, "#compare")
    b, a = (job["id"] for job in lab.json("jobs")[:2])
    assert browser.current_url.endswith(f"a={a}&b={b}")
    api = lab.ranktap("compare", a, b, "--json").stdout
    assert f'"{table(browser, "#changes")[0]["What"]}"' in api
    assert "Scaling efficiency" in texts(browser, "#comparison dt")
    # A search that is half typed is refused.
    assert [flaw for flaw in flaws(browser) if "ListJobs - " not in flaw] == []
