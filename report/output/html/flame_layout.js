// The tree of what each stack held, and where its frames lie in a flame graph.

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

/** @typedef {{node: FlameNode, above: ?FlameNode, depth: number, left: number, width: number}} FlameBox */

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
 * @param {?RankTest} inRanks
 * @returns {FlameNode}
 */
function flameTree(measure, moment, allFrames, inRanks) {
  /** @type {(label: FlameLabel, parent: ?FlameNode) => FlameNode} */
  const newNode = (label, parent) => ({label, value: 0, parent, children: new Map()});
  const root = newNode({name: measure.label, place: '', source: '', style: 'system'}, null);
  for (const holding of report.holdings) {
    const parts = inRanks ? holding.shares.filter((share) => inRanks(share.rank)) : [holding];
    const value = parts.map((part) => part[moment][measure.unit]).reduce((sum, one) => sum + one, 0);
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
 * @returns {FlameBox[]} Row by row.
 */
function flameLayout(focus) {
  /** @type {FlameNode[]} */
  const callers = [];
  for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
  const boxes = callers.map((node, depth) => ({node, above: node.parent, depth, left: 0, width: 1}));
  const pending = [{node: focus, above: focus.parent, depth: callers.length, left: 0, width: 1}];
  for (const box of pending) {
    let left = box.left;
    for (const node of calleesToDraw(box.node, focus)) {
      const width = node.value / focus.value;
      if (width >= NARROWEST_SHARE) pending.push({node, above: box.node, depth: box.depth + 1, left, width});
      left += width;
    }
  }
  return [...boxes, ...pending];
}
