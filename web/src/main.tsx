import "uplot/dist/uPlot.min.css";
import "./style.css";
import { render } from "preact";
import { JobScreen } from "./job/screen";
import { JobsScreen } from "./jobs/screen";
import { recordedJob } from "./recorded";
import { route } from "./route";

function App() {
  const { job } = route.value;
  return (
    <>
      <nav>
        <a class="brand" href="#/">
          ranktap
        </a>
        {job !== undefined && !recordedJob && <a href="#/">All jobs</a>}
        {recordedJob && <span class="muted">An exported copy, which does not update</span>}
      </nav>
      <main>{job === undefined ? <JobsScreen /> : <JobScreen key={job} name={job} />}</main>
    </>
  );
}

render(<App />, document.body);
