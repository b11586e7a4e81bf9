import "uplot/dist/uPlot.min.css";
import "./style/theme.css";
import "./style/page.css";
import "./style/tables.css";
import "./style/charts.css";
import "./style/screens.css";
import "./style/narrow.css";
import { render } from "preact";
import { CompareScreen } from "./compare/screen";
import { isGuest } from "./connection";
import { JobsScreen } from "./jobs/screen";
import { Menu } from "./parts/controls";
import { Tooltip } from "./parts/tooltip";
import { recordedJob } from "./recorded";
import { route } from "./route";
import { ScalingScreen } from "./scaling/screen";
import { JobScreen } from "./screens/job";

const KEYS = [
  ["1 – 5", "A job's screens"],
  ["+  −", "Zoom in and out of time"],
  ["[  ]", "Earlier and later"],
  ["0", "The whole run, live"],
  ["p", "Pause"],
  ["← →", "Move the cursor of the chart in focus"],
  ["↑ ↓ ⏎", "Choose and open a row of the heat map"],
  ["/", "Search the jobs"],
];

function Screen() {
  const [section, name] = route.value.steps;
  if (section === "compare") return <CompareScreen />;
  if (section === "scaling") return <ScalingScreen />;
  return name === undefined ? <JobsScreen /> : <JobScreen key={name} name={name} />;
}

function App() {
  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <i />
          ranktap
        </a>
        {recordedJob ? (
          <span class="muted">An exported copy, which does not update</span>
        ) : isGuest.value ? (
          <span class="muted">Shared with you, to read</span>
        ) : (
          <a href="#/">All jobs</a>
        )}
        <Menu label="Keys">
          <dl class="keys">
            {KEYS.map(([keys, effect]) => (
              <div key={keys}>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{effect}</dd>
              </div>
            ))}
          </dl>
        </Menu>
      </header>
      <main>
        <Screen />
        <Tooltip />
      </main>
    </>
  );
}

render(<App />, document.body);
