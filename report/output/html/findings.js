// The list of findings, and its filters.

const FINDINGS_A_PAGE = 10;
const SEVERITIES = ['error', 'warning', 'note'];
const FINDING_GROUPS = [...SEVERITIES, 'folded', 'baselined', 'suppressed', 'kept', 'fixed'];

/**
 * @param {string} group
 * @param {number} count
 */
function groupTitle(group, count) {
  if (group !== 'folded') return SEVERITIES.includes(group) ? counted(count, group) : `${formatCount(count)} ${group}`;
  return counted(count, report.findings.some((finding) => finding.group === 'note') ? 'other note' : 'note');
}

/**
 * What the text report says in place of the notes.
 * @param {HTMLInputElement} box Lists them instead.
 */
function notesSummary(box) {
  const list = make('div', '');
  const line = (/** @type {string} */ text) => make('p', /^\s/.test(text) ? 'detail' : '', text.replace(/^note: /, ''));
  const pages = pager(list, FINDINGS_A_PAGE, line);
  pages.show(report.notes);
  const unfold = button('more unfold', 'List the notes', () => {
    box.click();
    box.focus({preventScroll: true});
  });
  return make('div', 'panel notes note', make('span', 'badge', 'notes'), make('div', '', list, pages.more), unfold);
}

function findingsSection() {
  if (report.findings.length === 0) return section('findings', ['Findings'], [], make('p', 'empty', 'None.'));
  let search = new Search('');
  const list = make('div', 'cards');
  const pages = pager(list, FINDINGS_A_PAGE, (/** @type {Finding} */ finding, index) =>
    findingCard(finding, index === 0, search.hiddenMatch(finding)),
  );
  const nothing = make('p', 'empty');
  const elsewhere = button('more elsewhere', '', () => {
    for (const box of boxes) box.input.checked = true;
    update();
  });

  const update = () => {
    const groups = boxes.filter((box) => box.input.checked).map((box) => box.group);
    const inRanks = parseRanks(ranks.value);
    const [ofKind, ofOwner] = [kinds[kind.selectedIndex - 1], owners[owner.selectedIndex - 1]];
    search = new Search(query.value);
    const matching = report.findings.filter(
      (finding) =>
        (ofKind === undefined || finding.kind === ofKind) &&
        (ofOwner === undefined || finding.owner === ofOwner) &&
        (!inRanks || finding.ranks.some(inRanks)) &&
        search.finds(finding),
    );
    const chosen = matching.filter((finding) => groups.includes(finding.group));
    const narrowed = !narrowing.every(isAsAtFirst);
    pages.show(chosen);
    status.show(chosen.length, report.findings.length);
    nothing.hidden = chosen.length > 0;
    nothing.textContent = filters.every(isAsAtFirst) ? 'No errors or warnings.' : 'No finding matches the filters.';
    elsewhere.hidden = !narrowed || matching.length === chosen.length;
    elsewhere.textContent = `Show ${counted(matching.length - chosen.length, 'hidden finding')} too`;
    if (notes) notes.hidden = narrowed || groups.includes('folded');
  };

  const boxes = FINDING_GROUPS.flatMap((group) => {
    const count = report.findings.filter((finding) => finding.group === group).length;
    return count > 0 ? [{group, ...checkBox(group, groupTitle(group, count), SEVERITIES.includes(group), update)}] : [];
  });
  const folded = boxes.find((box) => box.group === 'folded');
  const notes = folded && report.notes.length > 0 ? notesSummary(folded.input) : null;
  const kinds = [...new Set(report.findings.map((finding) => finding.kind))];
  const owners = [...new Set(report.findings.map((finding) => finding.owner))];
  const kind = dropDown('Kind', ['All kinds', ...kinds], update);
  const owner = dropDown('Owner', ['All owners', ...owners], update);
  const ranks = ranksBox(update);
  const query = searchBox('Search findings', update);
  const narrowing = [kind, owner, ranks, query];
  const filters = [...boxes.map((box) => box.input), ...narrowing];
  const status = tally(filters, update);
  update();
  const controls = [...boxes.map((box) => box.label), ...narrowing];
  return section('findings', ['Findings', status.element], controls, list, nothing, pages.more, elsewhere, notes);
}
