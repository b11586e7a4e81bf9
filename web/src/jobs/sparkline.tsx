import { useEffect, useRef, useState } from "preact/hooks";
import { query } from "../api";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useLive } from "../live";
import { knowsMpiTime } from "../parts/observed";
import { stepsOf, timeTraces } from "../time/traces";

const STEPS = 48;

/** The share of time spent computing, over the run. It is asked for once it comes into sight. */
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
  const compute = (data && timeTraces(data, job)[0]?.values) ?? [];
  const bars = (heightAt: (step: number) => number) =>
    spans.map(([begin, end], step) => `M${begin} 1v${-heightAt(step)}H${end}V1z`).join("");
  return (
    <svg
      ref={picture}
      class="sparkline"
      viewBox={`0 0 ${whole[1] || 1} 1`}
      preserveAspectRatio="none"
      role="img"
      aria-label="The share of computing over the run"
    >
      <path class="rest" d={bars(() => 1)} />
      <path d={bars((step) => compute[step] ?? 0)} />
    </svg>
  );
}
