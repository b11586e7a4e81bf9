"""The page in Chromium, on a simulated job of 10,000 ranks and a day."""

import os
import threading
import time

from tests.harness.browser import open_browser, settle, texts, visit
from tests.harness.lab import GENERATOR, until
from tests.harness.proxy import proxy

NODES = int(os.environ.get("BENCH_RANKS", "10000").split()[-1]) // 125
UPDATES = 3600

# Resolves at the first frame that is painted after the last answer.
PAINTED = """const painted = (selector) => new Promise((done) => {
  const look = () => document.querySelector(selector) && !document.querySelector("[aria-busy=true]")
    ? requestAnimationFrame(() => setTimeout(() => done(performance.now()))) : setTimeout(look, 2);
  setTimeout(look);
});"""

# The page's clock runs twenty times as fast, and its looks at the job are counted.
HURRY = """{
  const [now, later, ask] = [performance.now.bind(performance), setTimeout, fetch];
  performance.now = () => 20 * now();
  window.setTimeout = (act, wait = 0) => later(act, wait / 20);
  window.looks = 0;
  window.fetch = (url, ...rest) => ((looks += `${url}`.endsWith("GetJob")), ask(url, ...rest));
}"""


def on_load(browser, source):
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": source})


def change_ms(browser, start, end):
    visit(browser, f"#/jobs/last{start}")
    return browser.execute_async_script(
        """const [fragment, done] = arguments;
        const start = performance.now();
        const report = () => painted("h2").then((end) => done(end - start));
        addEventListener("hashchange", report, {once: true});
        location.hash = fragment;""",
        f"#/jobs/last{end}",
    )


def speed(lab):
    url = lab.json("status")["url"]
    with open_browser(1440, 900) as browser:
        on_load(browser, PAINTED + "window.first = painted('.heat-map');")

        def first_screen_ms():
            browser.get("about:blank")
            browser.get(url + "#/jobs/last")
            return browser.execute_async_script("first.then(arguments[0])")

        yield "first screen, ms", [first_screen_ms() for _ in range(7)], 1000
        size = """return performance.getEntriesByType("resource")
            .find(({name}) => name.endsWith("app.js")).encodedBodySize"""
        yield "compressed script, kB", [browser.execute_script(size) / 1000], 150
        stretches = [
            f"?from={3600 * 2}&to={3600 * (2 + hours)}" for hours in (1, 2, 4, 8, 12, 16, 20)
        ]
        for name, screen in (("Overview", ""), ("Ranks", "/ranks")):
            times = [change_ms(browser, screen, screen + stretch) for stretch in stretches]
            yield f"a zoom in time on {name}, ms", times, 200
        bands = [
            f"/ranks?ranks={first}-{first + 199}" for first in range(0, NODES * 125 - 200, 1400)
        ]
        yield "a zoom to 200 ranks, ms", [change_ms(browser, "/ranks", to) for to in bands], 200
        for screen in ("ranks", "ranks/777", "regions", "mpi", "now"):
            yield (
                f"opening {screen}, ms",
                [change_ms(browser, "", f"/{screen}") for _ in range(3)],
                None,
            )


def outage(lab):
    """A connection hangs for a while, at a period of 1 s, and then new ones work."""
    lab.ranktap("serve")
    lab.spawn([GENERATOR, "--home", lab.home, "--nodes=1", "--regions=20", "--periods=100000"])
    until(lambda: lab.json("jobs"))
    connection = lab.connection()
    hanging = threading.Event()
    warnings, recoveries = [], []

    def seconds_until(condition):
        start = time.monotonic()
        until(condition)
        return time.monotonic() - start

    with (
        open_browser(1440, 900) as browser,
        proxy(connection["http_port"], "/", True, hanging.is_set) as (url, _),
    ):
        browser.get(f"{url}?token={connection['token']}#/jobs/last")
        for turn in range(7):
            time.sleep(2.3)
            hanging.set()
            warnings.append(seconds_until(lambda: texts(browser, ".trouble")))
            time.sleep(1.7 * turn)
            hanging.clear()
            recoveries.append(seconds_until(lambda: not texts(browser, ".trouble")))
    yield "until the page warns of a hung connection, s", warnings, 3
    yield "until it has recovered, s", recoveries, 5


def endurance(lab):
    lab.ranktap("serve")
    shape = ["--nodes=2", "--regions=20", "--period=50ms", "--periods=100000"]
    lab.spawn([GENERATOR, "--home", lab.home, *shape])
    until(lambda: lab.json("jobs"))
    connection = lab.connection()
    with open_browser(1440, 900) as browser:
        on_load(browser, HURRY)
        browser.get(lab.json("status")["url"] + "#/jobs/last")

        def heap_mib(looks):
            while browser.execute_script("return looks") < looks:
                time.sleep(1)
            browser.execute_cdp_cmd("HeapProfiler.collectGarbage", {})
            return browser.execute_cdp_cmd("Runtime.getHeapUsage", {})["usedSize"] / 2**20

        heaps = [heap_mib(300 + UPDATES * quarter // 4) for quarter in range(5)]
        yield f"heap over {UPDATES:,} updates, MiB", heaps, None
        yield "  the last over the first", [heaps[-1] / heaps[0]], None
        with proxy(connection["http_port"], "/", True) as (url, asked):
            browser.get(f"{url}?token={connection['token']}#/jobs/last")
            settle(browser)
            browser.switch_to.new_window("tab")
            time.sleep(2)
            before = len(asked)
            time.sleep(20)
            yield "requests from a hidden tab in 20 s", [len(asked) - before], 0


def measure(lab):
    lab.ranktap("serve")
    shape = [f"--nodes={NODES}", "--ranks_per_node=125", "--regions=50", "--stragglers=777"]
    day = ["--period=64s", "--periods=1350", "--periods_at_once=64", "--simulated_time"]
    lab.spawn([GENERATOR, "--home", lab.home, *shape, *day]).result(seconds=3600)
    yield from speed(lab)
