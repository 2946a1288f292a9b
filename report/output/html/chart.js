// One chart of values over the run, with a legend of the values at the cursor.

const CHART_HEIGHT = 210;
const SERIES_COLOURS = 7;

/**
 * @typedef {object} Curve
 * @property {string | HTMLElement} label
 * @property {string} colour The name of a CSS variable.
 * @property {(number | null)[]} values One for each of the grid's times.
 * @property {number[]} [dash]
 * @property {string} [tag]
 */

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

/**
 * @param {Curve} curve
 * @param {boolean} filled
 */
function swatch(curve, filled) {
  const mark = make('span', filled ? 'swatch' : 'swatch stroke');
  mark.style.color = `var(${curve.colour})`;
  let end = 0;
  const stops = curve.dash?.map((length, i) => `${i % 2 ? 'transparent' : 'currentcolor'} 0 ${(end += length)}px`);
  if (stops?.length) mark.style.background = `repeating-linear-gradient(to right, ${stops.join(', ')})`;
  return mark;
}

class Chart {
  /**
   * @param {string} id
   * @param {string} title
   * @param {TimeAxis} axis
   * @param {Child[]} controls
   * @param {Child} tally
   */
  constructor(id, title, axis, controls, tally = null) {
    this.axis = axis;
    this.area = Object.assign(make('div', 'plot'), {tabIndex: 0, role: 'application'});
    this.area.ariaLabel = `${title}. ${TIME_KEYS_HELP}`;
    this.area.onkeydown = (event) => axis.press(event);
    this.area.onblur = () => axis.pointAt(null);
    this.whole = button('reset', 'Whole run', () => {
      this.area.focus({preventScroll: true});
      axis.showAll();
    });
    this.moment = make('span', 'moment');
    this.entries = make('div', '');
    this.legend = make('div', 'legend', make('div', 'when', tally, this.whole, this.moment), this.entries);
    this.caption = make('p', 'caption');
    const heading = make('div', 'heading', make('h3', '', title), make('div', 'controls', ...controls));
    this.element = Object.assign(make('div', 'panel chart', heading, this.area, this.legend, this.caption), {id});
    /** @type {?uPlot} */
    this.plot = null;
    /** @type {() => void} */
    this.showValues = () => {};
    const fit = () => this.plot?.setSize({width: this.area.clientWidth, height: CHART_HEIGHT});
    new ResizeObserver(fit).observe(this.area);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.plot?.redraw(false));
    axis.followers.push(() => this.follow());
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
    this.area.replaceChildren();
    this.fillLegend(curves, unit, style === 'stacked');
    if (curves.length === 0) {
      this.area.append(make('p', 'empty', 'Nothing was held at the moments sampled.'));
    } else {
      // What grows lies on top, where it does not tilt the layers that are level.
      const layers = [...curves.filter((curve) => !curve.tag), ...curves.filter((curve) => curve.tag).reverse()];
      this.plot = this.draw(style === 'stacked' ? layers : curves, unit, style);
      this.axis.listenTo(this.plot);
    }
    this.follow();
  }

  /**
   * @param {Curve[]} curves
   * @param {'bytes' | 'count'} unit
   * @param {ChartStyle} style
   */
  draw(curves, unit, style) {
    const stacked = style === 'stacked';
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
      dash: curves[i].dash?.map((length) => length * devicePixelRatio),
      points: {show: false},
    }));
    const ignore = () => null;
    /** @type {uPlot.Options} */
    const options = {
      width: this.area.clientWidth || 400,
      height: CHART_HEIGHT,
      padding: [8, 18, 0, 0],
      legend: {show: false},
      // uPlot listens to a mouse only, so TimeAxis does that for it.
      cursor: {
        y: false,
        bind: {mousedown: ignore, mousemove: ignore, mouseleave: ignore, dblclick: ignore},
        drag: {click: ignore},
      },
      scales: {
        x: {time: false, range: () => this.axis.range()},
        y: {range: (_plot, _least, most) => [0, (most || 1) * 1.05]},
      },
      axes: chartAxes(unit),
      series: [{}, ...series],
      bands,
      hooks: {draw: [(plot) => this.placeCursor(plot)]},
    };
    return new uPlot(options, [this.axis.grid.seconds, ...(stacked ? runningSums(rows) : rows)], this.area);
  }

  follow() {
    this.whole.hidden = !this.axis.isZoomed();
    // A screen reader is to hear only the chart that is being read.
    this.legend.ariaLive = document.activeElement === this.area ? 'polite' : 'off';
    this.showValues();
    if (!this.plot) return;
    const [min, max] = this.axis.range();
    if (this.plot.scales.x.min === min && this.plot.scales.x.max === max) this.placeCursor(this.plot);
    else this.plot.setScale('x', {min, max});
  }

  /** @param {uPlot} plot */
  placeCursor(plot) {
    const {point, grid} = this.axis;
    plot.setCursor(point === null ? {left: -10, top: -10} : {left: plot.valToPos(grid.seconds[point], 'x'), top: 0});
  }

  /**
   * @param {Curve[]} curves
   * @param {'bytes' | 'count'} unit
   * @param {boolean} stacked
   */
  fillLegend(curves, unit, stacked) {
    const cells = curves.map(() => make('span', 'value'));
    const entries = curves.map((curve, i) => {
      const label = typeof curve.label === 'string' ? clipped('label', curve.label) : curve.label;
      const tag = curve.tag ? make('span', 'badge warning', curve.tag) : null;
      return make('div', 'entry', swatch(curve, stacked), label, tag, cells[i]);
    });
    this.entries.replaceChildren(...entries);
    this.showValues = () => {
      const {point, first, last} = this.axis;
      this.moment.textContent = this.axis.describe();
      curves.forEach((curve, i) => {
        const value = point === null ? highest(curve.values.slice(first, last + 1)) : curve.values[point];
        cells[i].textContent = value === null ? '–' : formatAmount(value, unit);
      });
    };
  }
}
