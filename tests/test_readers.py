"""Exports, opened by the programs that they are meant for."""

import base64
import json

from selenium.webdriver.common.by import By

from tests.harness.browser import texts
from tests.harness.lab import MELT, TOP, build, mpirun, until

READERS = TOP / "tests/readers/node_modules"

TRACE_READER = f"""
import {{ analyzeTrace }} from "{READERS}/@paulirish/trace_engine/analyze-trace.mjs";
const {{ data }} = (await analyzeTrace("job.perfetto.json")).parsedTrace;
const threads = [...data.Renderer.processes.values()].flatMap((it) => [...it.threads.values()]);
console.log(JSON.stringify({{
  processes: [...data.Meta.processNames.values()].map((it) => it.args.name),
  slices: threads.flatMap((thread) => thread.entries.map((it) => [thread.name, it.name])),
  microseconds: data.Meta.traceBounds.range,
}}));
"""


def test_speedscope_shows_the_folded_stacks(lab, browser):
    lab.run(mpirun("openmpi", 2, *MELT), "-o", "job.folded")
    folded = (lab.folder / "job.folded").read_bytes()
    weights = dict(line.rsplit(" ", 1) for line in folded.decode().splitlines())
    loader = lab.folder / "load.js"  # As speedscope's own command writes it.
    loader.write_text(
        f'speedscope.loadFileFromBase64("job.folded", "{base64.b64encode(folded).decode()}")'
    )
    browser.get(
        f"{(READERS / 'speedscope/dist/release/index.html').as_uri()}#localProfilePath={loader}"
    )
    until(lambda: "job.folded" in browser.title)
    browser.find_element(By.TAG_NAME, "body").send_keys("3")  # Its table of functions.
    rows = {row.split()[-1]: row.split() for row in until(lambda: texts(browser, "tr")[1:])}
    assert rows["lmp"][0] == f"{sum(map(int, weights.values())):,}"
    assert rows["MPI_Send"][0] == f"{int(weights['lmp;MPI_Send']):,}"


def test_chromes_trace_parser_reads_the_timeline(lab):
    lab.start(mpirun("openmpi", 2, build("inside.c"), "spin"), "--stall-after", "500ms")
    profile = lab.until(lambda profile: profile["findings"])
    lab.ranktap("export", "-o", "job.perfetto.json")
    read = json.loads(lab.call(["node", "--input-type=module"], stdin=TRACE_READER).stdout)
    assert read["processes"] == ["inside", "values", "regions and calls", "ranks"]
    assert ["finding", "stall"] in read["slices"]
    assert read["microseconds"] >= 0.5e6 * profile.job["seconds"]
