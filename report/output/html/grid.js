// Timelines, brought to the same points in time.

const MOST_POINTS = 320;

/** @typedef {{start: number, step: number, seconds: number[]}} Grid */

/**
 * The times that all charts share.
 * @returns {Grid}
 */
function makeGrid() {
  const timelines = [
    ...report.processes.flatMap((process) => [process.gpu, process.pinned]),
    ...report.sites.flatMap((site) => [site.bytes, site.count]),
    ...report.gpus.map((gpu) => gpu.driver),
  ];
  let start = Infinity;
  let end = -Infinity;
  let step = Infinity;
  for (const timeline of timelines) {
    if (!timeline) continue;
    start = Math.min(start, timeline.start - timeline.interval);
    end = Math.max(end, timeline.start + (timeline.values.length - 1) * timeline.interval);
    step = Math.min(step, Math.max(1, timeline.interval));
  }
  if (start > end) return {start: 0, step: 1, seconds: []};
  while ((end - start) / step > MOST_POINTS) step *= 2;
  // The timelines of running processes end up to a step apart, so their sum would seem to fall at the last point.
  if (report.processes.filter((process) => process.ending === 'running').length > 1) end -= step;
  const length = Math.ceil((end - start) / step) + 1;
  return {start, step, seconds: Array.from({length}, (_, i) => (i * step) / 1000)};
}

/**
 * Null outside the timeline. Where the grid is the coarser, a point has the largest of its values.
 * @param {?Timeline} timeline
 * @param {Grid} grid
 * @returns {(number | null)[]}
 */
function resample(timeline, grid) {
  /** @type {(number | null)[]} */
  const points = grid.seconds.map(() => null);
  if (!timeline) return points;
  /** @param {number} i */
  const pointOf = (i) => Math.ceil((timeline.start + i * timeline.interval - grid.start) / grid.step);
  [0, ...timeline.values].forEach((value, i) => {
    const first = pointOf(i - 1);
    const end = Math.min(points.length, Math.max(pointOf(i), first + 1));
    for (let point = Math.max(0, first); point < end; ++point) points[point] = Math.max(points[point] ?? 0, value);
  });
  return points;
}

/** @param {(number | null)[]} values */
function highest(values) {
  return values.reduce((/** @type {number} */ top, value) => Math.max(top, value ?? 0), 0);
}

/** @param {(number | null)[][]} rows */
function runningSums(rows) {
  /** @type {number[]} */
  let sums = [];
  return rows.map((row) => (sums = row.map((value, i) => (sums[i] ?? 0) + (value ?? 0))));
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
