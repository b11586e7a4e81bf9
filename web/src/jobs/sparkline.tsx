import { useEffect, useRef, useState } from "preact/hooks";
import { query } from "../api";
import { sum } from "../figures";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useLive } from "../live";
import { knowsMpiTime } from "../parts/observed";
import { stepsOf, timeTraces } from "../time/traces";

const STEPS = 48;

/** The account over the run, in its colours. It is asked for once it comes into sight. */
export function Sparkline({ job }: { job: Job }) {
  const picture = useRef<SVGSVGElement>(null);
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (news) => news.some((it) => it.isIntersecting) && setSeen(true),
    );
    if (picture.current) observer.observe(picture.current);
    return () => observer.disconnect();
  }, []);
  // Again whenever the run has grown by about one step of the picture.
  const version = `${job.state} ${Math.floor(STEPS * Math.log(Number(job.periods)))}`;
  const { data } = useLive(
    query.getTimeline,
    isSeen && knowsMpiTime(job) ? { job: job.id, maxSteps: STEPS } : undefined,
    { version },
  );
  const { spans, whole } = data ? stepsOf(data) : { spans: [], whole: [0, 1] };
  const parts = data ? timeTraces(data, job) : [];
  // Each reaches down to the foot, and those before it cover it.
  const layers = parts.map(({ tone }, place) => {
    const top = (step: number) => sum(parts.slice(0, place + 1).map((it) => it.values[step] ?? 0));
    const bars = spans.map(([begin, end], step) => `M${begin} 1v${-top(step)}H${end}V1z`);
    return <path key={tone} style={{ fill: `var(--${tone})` }} d={bars.join("")} />;
  });
  return (
    <svg
      ref={picture}
      class="sparkline"
      viewBox={`0 0 ${whole[1] || 1} 1`}
      preserveAspectRatio="none"
      role="img"
      aria-label="Where the time goes, over the run"
    >
      {layers.toReversed()}
    </svg>
  );
}
