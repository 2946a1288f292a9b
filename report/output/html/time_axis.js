// The stretch of the run that all charts show and the cursor in it, moved by mouse, finger or keys.

const FEWEST_STEPS = 2;
const SHORTEST_DRAG = 12; // pixels; less is a click or a tap
const LONG_STRIDE = 10;
const TIME_KEYS_HELP = 'Arrows move the cursor, + and - zoom, and Escape shows the whole run.';

class TimeAxis {
  /** @param {Grid} grid */
  constructor(grid) {
    this.grid = grid;
    // These are all indices into the grid.
    this.end = grid.seconds.length - 1;
    this.first = 0;
    this.last = this.end;
    /** @type {?number} */
    this.point = null;
    /** @type {(() => void)[]} */
    this.followers = [];
  }

  /** @returns {[number, number]} */
  range() {
    return [this.grid.seconds[this.first], this.grid.seconds[this.last]];
  }

  isZoomed() {
    return this.last - this.first < this.end;
  }

  /** What the values in a legend are. */
  describe() {
    if (this.point !== null) return `at ${formatSeconds(this.grid.seconds[this.point])}`;
    return this.isZoomed() ? `highest from ${this.range().map(formatSeconds).join(' to ')}` : 'highest sample';
  }

  /**
   * @param {number} first
   * @param {number} steps
   */
  showFrom(first, steps) {
    const length = clamp(Math.max(steps, FEWEST_STEPS), 0, this.end);
    this.first = clamp(first, 0, this.end - length);
    this.last = this.first + length;
    for (const follow of this.followers) follow();
  }

  showAll() {
    this.point = null;
    this.showFrom(0, this.end);
  }

  /**
   * The charts scroll to keep it in sight.
   * @param {?number} point
   */
  pointAt(point) {
    const steps = this.last - this.first;
    this.point = point === null ? null : clamp(point, 0, this.end);
    this.showFrom(this.point === null ? this.first : clamp(this.first, this.point - steps, this.point), steps);
  }

  /** @param {number} factor */
  zoomAtCursor(factor) {
    const steps = Math.ceil((this.last - this.first) / factor);
    this.showFrom(Math.round((this.point ?? (this.first + this.last) / 2) - steps / 2), steps);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const stride = event.shiftKey ? LONG_STRIDE : 1;
    actOnKey(event, {
      ArrowLeft: () => this.pointAt(this.point === null ? this.last : this.point - stride),
      ArrowRight: () => this.pointAt(this.point === null ? this.first : this.point + stride),
      Home: () => this.pointAt(0),
      End: () => this.pointAt(this.end),
      '+': () => this.zoomAtCursor(2),
      '=': () => this.zoomAtCursor(2),
      '-': () => this.zoomAtCursor(0.5),
      Escape: () => this.showAll(),
    });
  }

  /** @param {uPlot} plot */
  listenTo(plot) {
    const {over} = plot;
    /** @type {?number} */
    let dragStart = null;
    let wasDragged = false;
    /** @param {MouseEvent} event */
    const leftOf = (event) => clamp(event.clientX - over.getBoundingClientRect().left, 0, over.clientWidth);
    /** @type {(from: number, to: number) => void} */
    const shade = (from, to) =>
      plot.setSelect({left: Math.min(from, to), width: Math.abs(to - from), top: 0, height: over.clientHeight}, false);
    const endDrag = () => {
      dragStart = null;
      shade(0, 0);
    };
    over.onpointerdown = (event) => {
      if (event.button !== 0) return;
      over.setPointerCapture(event.pointerId);
      dragStart = leftOf(event);
    };
    over.onpointermove = (event) => {
      if (dragStart !== null) shade(dragStart, leftOf(event));
      this.pointAt(plot.posToIdx(leftOf(event)));
    };
    over.onpointerup = (event) => {
      if (dragStart === null) return;
      const [from, to] = [dragStart, leftOf(event)].sort((a, b) => a - b);
      endDrag();
      wasDragged = to - from >= SHORTEST_DRAG;
      if (!wasDragged) return;
      this.point = null;
      this.showFrom(plot.posToIdx(from), plot.posToIdx(to) - plot.posToIdx(from));
    };
    // Not sooner: after the finger has lifted, a tap takes the focus from another chart, which drops the cursor.
    over.onclick = (event) => {
      if (!wasDragged) this.pointAt(plot.posToIdx(leftOf(event)));
    };
    over.onpointercancel = () => {
      endDrag();
      this.pointAt(null);
    };
    // A finger leaves whenever it lifts, and what it tapped must stay to be read.
    over.onpointerleave = (event) => event.pointerType === 'mouse' && this.pointAt(null);
    over.ondblclick = () => this.showAll();
  }
}
