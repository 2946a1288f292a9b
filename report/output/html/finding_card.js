// One finding: what it is and where at a glance, and inside it the text, the tests and the stacks.

const TESTS_A_PAGE = 10;

/**
 * Marks the folders of a place, so that its file and line stand out.
 * @param {string} word
 * @returns {Child[]}
 */
function markFolders(word) {
  const file = fileOf(word);
  const isPath = file !== word && /:\d+\W?$/.test(file);
  return isPath ? [make('span', 'folder', word.slice(0, -file.length)), file] : [word];
}

/**
 * @param {string} line One of the text report's.
 * @param {string} heldBy
 */
function bodyLine(line, heldBy) {
  let style = heldBy && line.endsWith(` by ${heldBy}`) ? 'held' : '';
  if (/^\s*\d+ \|/.test(line)) style = 'source';
  if (/^\s*help:/.test(line)) style = 'help';
  const text = line.trimStart();
  const words = style === 'source' ? [text] : text.split(/( )/).flatMap(markFolders);
  return make('span', style, make('span', 'indent', line.slice(0, line.length - text.length)), ...words, '\n');
}

/**
 * @param {string} label
 * @param {Trace} trace
 */
function stackList(label, trace) {
  const rows = trace.frames.map((index, depth) => {
    const frame = report.frames[index];
    const style = `${frame.role === 'application' ? '' : 'foreign'} ${depth === trace.site ? 'site' : ''}`;
    const library = frame.library && ` [${frame.library}]`;
    return make('li', style, formatFrame(frame), library, frame.source && make('code', '', frame.source));
  });
  if (trace.truncated) rows.push(make('li', 'foreign', 'The outer frames were not recorded.'));
  return make('div', 'stack', make('h4', '', `${label}: ${trace.call}`), make('ol', '', ...rows));
}

/** @param {Finding} finding */
function wholeStacks(finding) {
  const list = make('div', '');
  /** @type {(path: Path, index: number) => Node} */
  const build = (path, index) =>
    make(
      'div',
      '',
      finding.paths.length > 1 && make('h3', '', `Path ${index + 1}: ${path.amount}`),
      ...path.stacks.map((stack) => stackList(stack.label, report.traces[stack.trace])),
    );
  const pages = pager(list, 5, build);
  pages.show(finding.paths);
  return make('div', '', list, pages.more);
}

/** @param {Finding} finding */
function testList(finding) {
  const list = make('ul', '');
  const pages = pager(list, TESTS_A_PAGE, (/** @type {TestShare} */ test) =>
    make('li', '', make('code', '', formatTest(test)), `: ${test.amount}`),
  );
  pages.show(finding.tests);
  return make('div', '', list, pages.more);
}

/** @param {Finding} finding */
function findingInside(finding) {
  const facts = [`id ${finding.id}`, finding.resource, `owner: ${finding.owner}`];
  if (finding.suppressedBy) facts.push(`suppressed by ${finding.suppressedBy}`);
  if (finding.reachDoubt) facts.push(`reach unknown: ${finding.reachDoubt}`);
  const hasStacks = finding.paths.some((path) => path.stacks.length > 0);
  return make(
    'div',
    'inside',
    make('pre', '', ...finding.body.trimEnd().split('\n').map((line) => bodyLine(line, finding.heldBy))),
    make(
      'div',
      'footer',
      hasStacks && fold('stacks', ['Whole stacks'], () => wholeStacks(finding)),
      finding.tests.length > 1 && fold('tests', ['All tests'], () => testList(finding)),
      make('span', 'facts', facts.join(' · ')),
    ),
  );
}

/**
 * Whether anything still refers to it, what holds it, and in which tests it happened.
 * @param {Finding} finding
 */
function findingClues({reach, heldBy, tests}) {
  const others = tests.length > 1 ? ` and ${formatCount(tests.length - 1)} more` : '';
  return make(
    'span',
    'clues',
    reach === 'lost' && make('span', 'reach', make('b', '', 'lost'), ': nothing refers to it'),
    reach === 'referenced' && !heldBy && make('span', 'reach', 'still referenced'),
    heldBy && make('span', 'held', 'held by ', make('b', '', heldBy)),
    tests.length > 0 && make('span', 'test', 'in test ', make('b', '', tests[0].name), others),
  );
}

/**
 * @param {Finding} finding
 * @param {boolean} first
 * @param {Frame} [match] Why a search found it.
 */
function findingCard(finding, first, match) {
  const site = finding.site === null ? null : report.frames[finding.site];
  const summary = [
    make('span', 'badge', finding.group === 'folded' ? 'note' : finding.group),
    make('span', 'headline', finding.headline),
    make('span', 'kind', finding.kind),
    site && make('span', 'where', placeLabel(site.place), clipped('line', site.source)),
    findingClues(finding),
    !!match && make('span', 'match', make('span', '', 'Found in its stacks:'), placeLabel(match.place, match.name)),
  ];
  const open = first && ['error', 'warning'].includes(finding.group);
  return fold(`finding ${finding.group}`, summary, () => findingInside(finding), open);
}
