// Controls that narrow a list or a chart, with a count of what is left and a way back.

/** @typedef {HTMLInputElement | HTMLSelectElement} Filter */

/**
 * A box for a list of ranks. It is hidden where there are none.
 * @param {() => void} onchange
 */
function ranksBox(onchange) {
  const input = searchBox('Ranks: 0-3, 7', () => {
    input.setAttribute('aria-invalid', String(input.value.trim() !== '' && !parseRanks(input.value)));
    onchange();
  });
  input.className = 'ranks';
  input.hidden = report.processes.every((process) => process.rank === null);
  return input;
}

/** @param {?RankTest} inRanks */
function processesIn(inRanks) {
  return report.processes.filter((process) => !inRanks || (process.rank !== null && inRanks(process.rank)));
}

/** @param {Filter} filter */
function isAsAtFirst(filter) {
  if (filter instanceof HTMLSelectElement) return filter.selectedIndex === 0;
  return filter.type === 'checkbox' ? filter.checked === filter.defaultChecked : filter.value === '';
}

/** @param {Filter} filter */
function resetFilter(filter) {
  filter.removeAttribute('aria-invalid');
  if (filter instanceof HTMLSelectElement) filter.selectedIndex = 0;
  else if (filter.type === 'checkbox') filter.checked = filter.defaultChecked;
  else filter.value = '';
}

/**
 * "3 of 12" and a reset, each shown while it has something to say or to undo.
 * @param {Filter[]} filters
 * @param {() => void} onreset
 */
function tally(filters, onreset) {
  const count = Object.assign(make('span', 'count'), {role: 'status'});
  const reset = button('reset', 'Reset', () => {
    filters.forEach(resetFilter);
    filters[0].focus({preventScroll: true});
    onreset();
  });
  /** @type {(shown: number, all: number) => void} */
  const show = (shown, all) => {
    reset.hidden = filters.every(isAsAtFirst);
    count.textContent = reset.hidden && shown === all ? '' : `${formatCount(shown)} of ${formatCount(all)}`;
  };
  return {element: make('span', 'tally', count, reset), show};
}

/**
 * A chart's box for ranks, with its tally of processes.
 * @param {() => void} onchange
 */
function rankFilter(onchange) {
  const input = ranksBox(onchange);
  const status = tally([input], onchange);
  input.hidden ||= report.processes.length < 2;
  const read = () => {
    const inRanks = parseRanks(input.value);
    status.show(processesIn(inRanks).length, report.processes.length);
    return inRanks;
  };
  return {input, tally: status.element, read};
}

/**
 * The same for a chart of sites or stacks. It is hidden if the report knows none of those by rank.
 * @param {() => void} onchange
 */
function shareFilter(onchange) {
  const filter = rankFilter(onchange);
  filter.input.hidden ||= report.holdings.every((holding) => holding.shares.length === 0);
  return filter;
}

/**
 * For a caption: a filtered chart must not pass for the whole of what those ranks held.
 * @param {string} what
 * @param {number} count
 */
function unknownByRank(what, count) {
  return count === 0 ? '' : `${what} that the report does not hold wholly by rank: ${formatCount(count)}.`;
}
