// The findings, with their filters, source and stacks.

const FINDINGS_A_PAGE = 10;
const SEVERITIES = ['error', 'warning', 'note'];
const FINDING_GROUPS = [...SEVERITIES, 'baselined', 'suppressed', 'kept', 'fixed'];

/** @param {string} line One of the text report's. */
function bodyLine(line) {
  let style = '';
  if (/^\s*\d+ \|/.test(line)) style = 'source';
  if (/^\s*help:/.test(line)) style = 'help';
  return make('span', style, `${line}\n`);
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
function findingInside(finding) {
  const facts = [`id ${finding.id}`, finding.resource, `owner: ${finding.owner}`];
  if (finding.suppressedBy) facts.push(`suppressed by ${finding.suppressedBy}`);
  const hasStacks = finding.paths.some((path) => path.stacks.length > 0);
  return make(
    'div',
    'inside',
    make('pre', '', ...finding.body.trimEnd().split('\n').map(bodyLine)),
    make(
      'div',
      'footer',
      hasStacks && fold('stacks', ['Whole stacks'], () => wholeStacks(finding)),
      make('span', 'facts', facts.join(' · ')),
    ),
  );
}

/**
 * @param {Finding} finding
 * @param {number} index
 */
function findingCard(finding, index) {
  const site = finding.site === null ? null : report.frames[finding.site];
  const summary = [
    make('span', 'badge', finding.group),
    make('span', 'headline', finding.headline),
    make('span', 'kind', finding.kind),
    site && make('span', 'where', clipped('place', site.place), clipped('line', site.source)),
  ];
  const open = index === 0 && ['error', 'warning'].includes(finding.group);
  return fold(`finding ${finding.group}`, summary, () => findingInside(finding), open);
}

/** @param {Finding} finding */
function searchableText(finding) {
  const site = finding.site === null ? '' : formatFrame(report.frames[finding.site]);
  return [finding.id, finding.kind, finding.resource, finding.owner, finding.headline, site, finding.body].join('\n');
}

function findingsSection() {
  if (report.findings.length === 0) return section('findings', 'Findings', [], make('p', 'empty', 'None.'));
  const list = make('div', 'cards');
  const pages = pager(list, FINDINGS_A_PAGE, findingCard);
  const nothing = make('p', 'empty', 'No finding matches the filters.');

  const update = () => {
    const groups = boxes.filter((box) => box.input.checked).map((box) => box.group);
    const inRanks = parseRanks(ranks.value);
    const chosen = report.findings.filter(
      (finding) =>
        groups.includes(finding.group) &&
        (kind.selectedIndex === 0 || finding.kind === kind.value) &&
        (owner.selectedIndex === 0 || finding.owner === owners[owner.selectedIndex - 1]) &&
        (!inRanks || finding.ranks.some(inRanks)) &&
        (!query.value || matches(searchableText(finding), query.value)),
    );
    pages.show(chosen);
    nothing.hidden = chosen.length > 0;
  };

  const boxes = FINDING_GROUPS.flatMap((group) => {
    const count = report.findings.filter((finding) => finding.group === group).length;
    const noun = SEVERITIES.includes(group) && count > 1 ? `${group}s` : group;
    const box = checkBox(group, `${formatCount(count)} ${noun}`, SEVERITIES.includes(group), update);
    return count > 0 ? [{group, ...box}] : [];
  });
  const owners = [...new Set(report.findings.map((finding) => finding.owner))];
  const kind = dropDown('Kind', ['All kinds', ...new Set(report.findings.map((finding) => finding.kind))], update);
  const owner = dropDown('Owner', ['All owners', ...owners], update);
  const ranks = ranksBox(update);
  const query = searchBox('Search findings', update);
  update();
  const controls = [...boxes.map((box) => box.label), kind, owner, ranks, query];
  return section('findings', 'Findings', controls, list, nothing, pages.more);
}
