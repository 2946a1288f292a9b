// A flame graph of what was held, with the outermost caller at the top.

const FLAME_KEYS_HELP = 'Arrows move between frames, Enter zooms, and Escape shows all.';

/**
 * @param {FlameLabel} label
 * @param {string} amount
 */
function frameCaption({name, place}, amount) {
  const withoutParameters = name.replace(/\([^()]*\)( const)?$/, '');
  const file = place && make('span', 'file', Object.assign(make('bdi', '', fileOf(place)), {dir: 'ltr'}));
  return [make('span', 'what', file, name && make('span', 'name', withoutParameters)), make('small', '', amount)];
}

class FlameGraph {
  constructor() {
    this.area = Object.assign(make('div', 'flame'), {role: 'toolbar', ariaLabel: `Stacks. ${FLAME_KEYS_HELP}`});
    this.area.onkeydown = (event) => this.press(event);
    this.readout = make('p', 'readout');
    /** @type {'bytes' | 'count'} */
    this.unit = 'bytes';
    /** @type {FlameBox[]} */
    this.boxes = [];
    /** @type {HTMLElement[]} One for each box. */
    this.elements = [];
    this.current = 0;
  }

  /**
   * @param {FlameNode} root
   * @param {'bytes' | 'count'} unit
   */
  show(root, unit) {
    this.unit = unit;
    if (root.value > 0) return this.zoomTo(root);
    this.readout.replaceChildren();
    this.area.style.removeProperty('--rows');
    this.area.replaceChildren(make('p', 'empty', 'None was held then.'));
  }

  /** @param {FlameNode} focus */
  zoomTo(focus) {
    const hadFocus = this.area.contains(document.activeElement);
    this.boxes = flameLayout(focus);
    this.elements = this.boxes.map((box, index) => this.drawBox(box, index));
    this.area.replaceChildren(...this.elements);
    this.area.style.setProperty('--rows', String(this.boxes[this.boxes.length - 1].depth + 1));
    this.current = 0;
    this.select(this.boxes.findIndex((box) => box.node === focus));
    if (hadFocus) this.elements[this.current].focus({preventScroll: true});
  }

  /**
   * @param {FlameBox} box
   * @param {number} index
   */
  drawBox({node, depth, left, width}, index) {
    const {name, place, style} = node.label;
    const element = button(`frame ${style}`, '', () => this.zoomTo(node));
    element.append(...frameCaption(node.label, formatAmount(node.value, this.unit)));
    Object.assign(element.style, {left: `${left * 100}%`, width: `${width * 100}%`});
    element.style.setProperty('--row', String(depth));
    element.ariaLabel = element.title = [this.shareOf(node), name, place].filter(Boolean).join('  ');
    element.tabIndex = -1;
    element.onfocus = () => this.select(index);
    element.onpointermove = () => this.describe(node);
    return element;
  }

  /** @param {FlameNode} node */
  shareOf(node) {
    return `${formatAmount(node.value, this.unit)} (${((node.value / this.boxes[0].node.value) * 100).toFixed(1)}%)`;
  }

  /** @param {FlameNode} node */
  describe(node) {
    const {name, place, source} = node.label;
    const label = place ? placeLabel(place, name) : clipped('label', name);
    this.readout.replaceChildren(make('span', 'value', this.shareOf(node)), label, clipped('line', source));
  }

  /**
   * Tab stops at this frame alone, since there can be thousands.
   * @param {number} index
   */
  select(index) {
    this.elements[this.current].tabIndex = -1;
    this.elements[(this.current = index)].tabIndex = 0;
    this.describe(this.boxes[index].node);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const {node, depth} = this.boxes[this.current];
    /** @param {(box: FlameBox, index: number) => boolean} isWanted */
    const goTo = (isWanted) => this.elements[this.boxes.findIndex(isWanted)]?.focus();
    actOnKey(event, {
      ArrowUp: () => goTo((box) => box.node === this.boxes[this.current].above),
      ArrowDown: () => goTo((box) => box.above === node),
      ArrowLeft: () => goTo((box, index) => box.depth === depth && index === this.current - 1),
      ArrowRight: () => goTo((box, index) => box.depth === depth && index === this.current + 1),
      Escape: () => this.zoomTo(this.boxes[0].node),
    });
  }
}

function flameSection() {
  const choices = measures();
  if (choices.length === 0) return null;
  const graph = new FlameGraph();
  const caption = make('p', 'caption');
  const update = () => {
    const measure = choices[choice.selectedIndex];
    const inRanks = ranks.read();
    const when = moment.selectedIndex === 0 ? 'peak' : 'end';
    graph.show(flameTree(measure, when, allFrames.input.checked, inRanks), measure.unit);
    const sum = processesIn(inRanks).length > 1 ? ', summed over the processes, each at its own peak or end' : '';
    const unknown = report.holdings.filter((one) => measure.includes(one.resource) && one.shares.length === 0);
    caption.textContent = `The largest stacks${sum}. ${inRanks ? unknownByRank('Stacks', unknown.length) : ''}`;
  };
  const moment = dropDown('Moment', ['At the peak', 'At the end'], update);
  const choice = dropDown('Resource', choices.map((measure) => measure.label), update);
  choice.selectedIndex = firstMeasure(choices);
  const allFrames = checkBox('', 'All frames', false, update);
  const ranks = shareFilter(update);
  update();
  const zoom = 'a frame to zoom in, or one above it to zoom out.';
  const hint = usageHint(`Click ${zoom}`, `Tap ${zoom}`, FLAME_KEYS_HELP);
  const panel = make('div', 'panel', graph.area, graph.readout, hint, caption);
  return section('held', ['Who held it', ranks.tally], [ranks.input, allFrames.label, moment, choice], panel);
}
