// The peak of each resource, and the processes.

const PROCESSES_A_PAGE = 8;
const HOLDERS_SHOWN = 3;
const PEAK_HEADINGS = ['Resource', 'Size', 'Count', 'Process', 'Largest holders'];
const PROCESS_HEADINGS = ['Rank', 'Host', 'PID', 'State', 'Time', 'GPU memory', 'Command'];

/**
 * @param {string[]} headings
 * @param {HTMLElement} body
 */
function table(headings, body) {
  const head = make('thead', '', make('tr', '', ...headings.map((heading) => make('th', '', heading))));
  return make('div', 'panel scrolls', make('table', '', head, body));
}

/**
 * @param {string[]} headings A narrow screen has no row of them, and shows each in its cell.
 * @param {Child[]} cells
 */
function tableRow(headings, ...cells) {
  const row = make('tr', '', ...cells.map((cell) => make('td', '', cell)));
  headings.forEach((heading, i) => (row.cells[i].dataset.heading = heading));
  return row;
}

/** @param {Holder} holder */
function holderLine(holder) {
  const label = holder.site === null ? placeLabel('', '', holder.owner) : frameLabel(holder.site, holder.owner);
  return make('div', 'holder', make('span', 'value', formatUsage(holder.usage)), label);
}

function peaksSection() {
  if (report.peaks.length === 0) return null;
  const rows = report.peaks.map((peak) =>
    tableRow(
      PEAK_HEADINGS,
      capitalised(report.resources[peak.resource].noun),
      peak.usage.bytes > 0 ? formatBytes(peak.usage.bytes) : '',
      formatCount(peak.usage.count),
      clipped('', report.processes[peak.process]?.label ?? ''),
      make('div', '', ...peak.holders.slice(0, HOLDERS_SHOWN).map(holderLine)),
    ),
  );
  return section('peaks', ['Peaks'], [], table(PEAK_HEADINGS, make('tbody', '', ...rows)));
}

/** @param {Process} process */
function gpuPeakOf(process) {
  return highest(process.gpu?.values ?? []);
}

/** @param {Process} process */
function processRow(process) {
  return tableRow(
    PROCESS_HEADINGS,
    process.rank === null ? '' : String(process.rank),
    clipped('', process.host),
    String(process.pid),
    make('span', process.failed ? 'failed' : '', process.ending, process.firstToFail && ' (the first to fail)'),
    formatSeconds(process.seconds),
    formatBytes(gpuPeakOf(process)),
    Object.assign(clipped('label', briefCommand(process.command)), {title: process.command}),
  );
}

function processesSection() {
  if (report.processes.length === 0) return null;
  /** @type {Record<string, (process: Process) => number>} */
  const orders = {
    'Failures first': (process) => -Number(process.firstToFail) - Number(process.failed),
    'By rank': () => 0,
    'By GPU memory': (process) => -gpuPeakOf(process),
  };
  const body = make('tbody', '');
  const pages = pager(body, PROCESSES_A_PAGE, processRow);
  const update = () => {
    const key = orders[order.value];
    const chosen = processesIn(parseRanks(ranks.value))
      .filter((process) => matches([process.host, process.pid, process.ending, process.command].join(' '), query.value))
      .sort((a, b) => key(a) - key(b) || (a.rank ?? -1) - (b.rank ?? -1));
    pages.show(chosen);
    status.show(chosen.length, report.processes.length);
  };
  const order = dropDown('Order', Object.keys(orders), update);
  const ranks = ranksBox(update);
  const query = searchBox('Search processes', update);
  const status = tally([ranks, query], update);
  update();
  const controls = report.processes.length > 1 ? [order, ranks, query] : [];
  return section('processes', ['Processes', status.element], controls, table(PROCESS_HEADINGS, body), pages.more);
}
