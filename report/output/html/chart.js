// One chart of values over the run, with a legend that follows the pointer.

const CHART_HEIGHT = 210;
const MOST_POINTS = 320;
const SERIES_COLOURS = 7;

/**
 * @typedef {object} Curve
 * @property {string} label
 * @property {string} colour The name of a CSS variable.
 * @property {(number | null)[]} values One for each of the grid's times.
 * @property {string} [tag]
 */

/** @typedef {{start: number, step: number, seconds: number[]}} Grid */

/** @typedef {'stacked' | 'lines' | 'spread'} ChartStyle In a spread, the first two curves bound a band. */

/** @param {number} index */
function seriesColour(index) {
  return `--series-${index % SERIES_COLOURS}`;
}

/** @param {string} name */
function cssValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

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

/**
 * @param {'bytes' | 'count'} unit
 * @returns {uPlot.Axis[]}
 */
function chartAxes(unit) {
  const common = {
    stroke: () => cssValue('--muted'),
    font: `12px ${cssValue('--sans')}`,
    grid: {stroke: () => cssValue('--grid'), width: 1},
    ticks: {show: false},
  };
  const clock = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
  const hours = [1, 2, 6, 12, ...Array.from({length: 20}, (_, i) => 24 * 2 ** i)].map((count) => count * 3600);
  const decimal = Array.from({length: 20}, (_, i) => [1, 2, 5].map((digit) => digit * 10 ** i)).flat();
  const binary = Array.from({length: 64}, (_, i) => 2 ** i);
  return [
    {...common, size: 26, space: 56, incrs: [...clock, ...hours], values: (_, ticks) => ticks.map(formatSeconds)},
    {
      ...common,
      size: 66,
      incrs: unit === 'bytes' ? binary : decimal,
      values: (_, ticks) => ticks.map((tick) => formatAmount(tick, unit)),
    },
  ];
}

class Chart {
  /**
   * @param {string} id
   * @param {string} title
   * @param {Grid} grid
   * @param {Child[]} controls
   */
  constructor(id, title, grid, controls) {
    this.grid = grid;
    this.area = make('div', 'plot');
    this.legend = make('div', 'legend');
    this.caption = make('p', 'caption');
    const heading = make('div', 'heading', make('h3', '', title), make('div', 'controls', ...controls));
    this.element = Object.assign(make('div', 'panel chart', heading, this.area, this.legend, this.caption), {id});
    /** @type {?uPlot} */
    this.plot = null;
    const fit = () => this.plot?.setSize({width: this.area.clientWidth, height: CHART_HEIGHT});
    new ResizeObserver(fit).observe(this.area);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.plot?.redraw(false));
  }

  /**
   * @param {Curve[]} curves
   * @param {'bytes' | 'count'} unit
   * @param {ChartStyle} style
   * @param {string} caption
   */
  show(curves, unit, style, caption) {
    this.plot?.destroy();
    this.plot = null;
    this.caption.textContent = caption;
    this.legend.replaceChildren();
    this.area.replaceChildren();
    if (curves.length === 0) {
      this.area.append(make('p', 'empty', 'Nothing was held at the moments sampled.'));
      return;
    }
    const stacked = style === 'stacked';
    const showValues = this.fillLegend(curves, unit, stacked);
    const rows = curves.map((curve) => curve.values);
    /** @type {(index: number, alpha: string) => () => string} */
    const paint = (index, alpha) => () => cssValue(curves[index].colour) + alpha;
    /** @type {uPlot.Band[]} */
    let bands = [];
    if (stacked) bands = curves.slice(1).map((_, i) => ({series: [i + 2, i + 1], fill: paint(i + 1, 'a0')}));
    if (style === 'spread') bands = [{series: [1, 2], fill: paint(0, '40')}];
    /** @type {uPlot.Series[]} */
    const series = curves.map((_, i) => ({
      stroke: paint(i, ''),
      fill: stacked && i === 0 ? paint(0, 'a0') : undefined,
      width: stacked || (style === 'spread' && i < 2) ? 1 : 2,
      points: {show: false},
    }));
    /** @type {uPlot.Options} */
    const options = {
      width: this.area.clientWidth || 400,
      height: CHART_HEIGHT,
      padding: [8, 18, 0, 0],
      legend: {show: false},
      cursor: {y: false, sync: {key: 'run'}},
      scales: {x: {time: false}, y: {range: (_plot, _least, most) => [0, (most || 1) * 1.05]}},
      axes: chartAxes(unit),
      series: [{}, ...series],
      bands,
      hooks: {setCursor: [(plot) => showValues(plot.cursor.idx ?? null)]},
    };
    this.plot = new uPlot(options, [this.grid.seconds, ...(stacked ? runningSums(rows) : rows)], this.area);
  }

  /**
   * @param {Curve[]} curves
   * @param {'bytes' | 'count'} unit
   * @param {boolean} stacked The top layer is then listed first.
   * @returns {(point: ?number) => void} Shows the values at a point, or else the largest.
   */
  fillLegend(curves, unit, stacked) {
    const moment = make('div', 'moment');
    this.legend.append(moment);
    const cells = curves.map((curve) => {
      const swatch = make('span', 'swatch');
      swatch.style.background = `var(${curve.colour})`;
      const cell = make('span', 'value');
      const tag = curve.tag ? make('span', 'badge warning', curve.tag) : null;
      const entry = make('div', 'entry', swatch, clipped('label', curve.label), tag, cell);
      if (stacked) moment.after(entry);
      else this.legend.append(entry);
      return cell;
    });
    /** @param {?number} point */
    const showValues = (point) => {
      moment.textContent = point === null ? 'highest sample' : `at ${formatSeconds(this.grid.seconds[point])}`;
      curves.forEach((curve, i) => {
        const value = point === null ? highest(curve.values) : curve.values[point];
        cells[i].textContent = value === null ? '–' : formatAmount(value, unit);
      });
    };
    showValues(null);
    return showValues;
  }
}
