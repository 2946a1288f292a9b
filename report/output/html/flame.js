// A flame graph of what was held, with the outermost caller at the top.

const FLAME_ROW_HEIGHT = 22;
const NARROWEST_SHARE = 0.002;
const FRAMES_A_BUNDLE = 50;

/** @typedef {{name: string, place: string, source: string, style: string}} FlameLabel */

/**
 * @typedef {object} FlameNode
 * @property {FlameLabel} label
 * @property {number} value
 * @property {?FlameNode} parent
 * @property {Map<string, FlameNode>} children
 */

/**
 * Outermost first. Unless `all` is set, only the user's frames and one for each library.
 * @param {Trace} trace
 * @param {boolean} all
 */
function flameLabels(trace, all) {
  /** @type {FlameLabel[]} */
  const labels = [];
  for (const index of [...trace.frames].reverse()) {
    const {name, place, source, role, library} = report.frames[index];
    if (all || role === 'application' || role === 'package') {
      const style = role === 'application' || role === 'library' ? role : 'system';
      labels.push({name, place, source, style});
    } else if (role === 'library' && labels[labels.length - 1]?.name !== library) {
      labels.push({name: library, place: '', source: '', style: 'library'});
    }
  }
  return [...labels, {name: trace.call, place: '', source: '', style: 'call'}];
}

/**
 * @param {Measure} measure
 * @param {'peak' | 'end'} moment
 * @param {boolean} allFrames
 * @returns {FlameNode}
 */
function flameTree(measure, moment, allFrames) {
  /** @type {(label: FlameLabel, parent: ?FlameNode) => FlameNode} */
  const newNode = (label, parent) => ({label, value: 0, parent, children: new Map()});
  const root = newNode({name: measure.label, place: '', source: '', style: 'system'}, null);
  for (const holding of report.holdings) {
    const value = holding[moment][measure.unit];
    if (value === 0 || !measure.includes(holding.resource)) continue;
    let node = root;
    root.value += value;
    for (const label of flameLabels(report.traces[holding.trace], allFrames)) {
      const key = `${label.name}\n${label.place}`;
      const child = node.children.get(key) ?? newNode(label, node);
      node.children.set(key, child);
      child.value += value;
      node = child;
    }
  }
  return root;
}

/**
 * Largest first. Those too narrow to see are bundled, so that a click still reaches them.
 * @param {FlameNode} parent
 * @param {FlameNode} focus
 */
function calleesToDraw(parent, focus) {
  const callees = [...parent.children.values()].sort((a, b) => b.value - a.value);
  if (parent.label.style === 'bundle') return parent === focus ? callees : [];
  const drawn = callees.filter((node) => node.value / focus.value >= NARROWEST_SHARE);
  for (let first = drawn.length; first < callees.length; first += FRAMES_A_BUNDLE) {
    const members = callees.slice(first, first + FRAMES_A_BUNDLE);
    drawn.push({
      label: {name: `${members.length} smaller`, place: '', source: '', style: 'bundle'},
      value: members.reduce((sum, node) => sum + node.value, 0),
      parent,
      children: new Map(members.map((node, i) => [String(i), node])),
    });
  }
  return drawn;
}

/**
 * `focus` and its callers get the whole width. Left and width are shares of that.
 * @param {FlameNode} focus
 */
function flameLayout(focus) {
  /** @type {FlameNode[]} */
  const callers = [];
  for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
  const boxes = callers.map((node, depth) => ({node, depth, left: 0, width: 1}));
  const pending = [{node: focus, depth: callers.length, left: 0, width: 1}];
  for (const box of pending) {
    let left = box.left;
    for (const node of calleesToDraw(box.node, focus)) {
      const width = node.value / focus.value;
      if (width >= NARROWEST_SHARE) pending.push({node, depth: box.depth + 1, left, width});
      left += width;
    }
  }
  return [...boxes, ...pending];
}

/**
 * @param {HTMLElement} area
 * @param {HTMLElement} readout
 * @param {FlameNode} focus
 * @param {'bytes' | 'count'} unit
 */
function drawFlame(area, readout, focus, unit) {
  const boxes = flameLayout(focus);
  const total = boxes[0].node.value;
  const elements = boxes.map(({node, depth, left, width}) => {
    const {name, place, source, style} = node.label;
    const amount = formatAmount(node.value, unit);
    const box = button(`frame ${style}`, '', () => drawFlame(area, readout, node, unit));
    const file = place.slice(place.lastIndexOf('/') + 1);
    const withoutParameters = name.replace(/\([^()]*\)( const)?$/, '');
    const detail = make('small', '', name && file && `${file} · `, amount);
    box.append(make('span', '', withoutParameters || file, ' ', detail));
    Object.assign(box.style, {left: `${left * 100}%`, width: `${width * 100}%`, top: `${depth * FLAME_ROW_HEIGHT}px`});
    const share = `${amount} (${((node.value / total) * 100).toFixed(1)}%)`;
    box.title = [share, name, place].filter(Boolean).join('  ');
    box.onmouseenter = box.onfocus = () => readout.replaceChildren(box.title, make('code', '', source));
    return box;
  });
  const hadFocus = area.contains(document.activeElement);
  area.replaceChildren(...elements);
  area.style.height = `${(boxes[boxes.length - 1].depth + 1) * FLAME_ROW_HEIGHT}px`;
  if (hadFocus) elements[boxes.findIndex((box) => box.node === focus)].focus({preventScroll: true});
}

function flameSection() {
  const choices = measures();
  if (choices.length === 0) return null;
  const area = make('div', 'flame');
  const readout = make('p', 'readout');
  const update = () => {
    const measure = choices[choice.selectedIndex];
    const root = flameTree(measure, moment.selectedIndex === 0 ? 'peak' : 'end', allFrames.input.checked);
    readout.textContent = '';
    if (root.value === 0) {
      area.style.height = '';
      return area.replaceChildren(make('p', 'empty', 'None was held then.'));
    }
    readout.textContent = 'Click a frame to zoom in, or one above it to zoom out.';
    drawFlame(area, readout, root, measure.unit);
  };
  const moment = dropDown('Moment', ['At the peak', 'At the end'], update);
  const choice = dropDown('Resource', choices.map((measure) => measure.label), update);
  choice.selectedIndex = firstMeasure(choices);
  const allFrames = checkBox('', 'All frames', false, update);
  update();
  const sum = report.processes.length > 1 ? ', summed over the processes, each at its own peak or end' : '';
  const caption = make('p', 'caption', `The largest stacks${sum}.`);
  const panel = make('div', 'panel', area, readout, caption);
  return section('held', 'Who held it', [allFrames.label, moment, choice], panel);
}
