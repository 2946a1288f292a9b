// The peak of each resource, and the processes.

const PROCESSES_A_PAGE = 16;
const HOLDERS_SHOWN = 3;

/**
 * @param {string[]} headings
 * @param {HTMLElement} body
 */
function table(headings, body) {
  const head = make('thead', '', make('tr', '', ...headings.map((heading) => make('th', '', heading))));
  return make('div', 'panel scrolls', make('table', '', head, body));
}

/** @param {Child[]} cells */
function tableRow(...cells) {
  return make('tr', '', ...cells.map((cell) => make('td', '', cell)));
}

/** @param {Holder} holder */
function holderLine(holder) {
  const owner = holder.owner === 'application' ? '' : `[${holder.owner}] `;
  const place = holder.site === null ? '' : formatFrame(report.frames[holder.site]);
  return make('div', 'holder', make('span', 'value', formatUsage(holder.usage)), clipped('label', owner + place));
}

function peaksSection() {
  if (report.peaks.length === 0) return null;
  const rows = report.peaks.map((peak) =>
    tableRow(
      capitalised(report.resources[peak.resource].noun),
      peak.usage.bytes > 0 ? formatBytes(peak.usage.bytes) : '',
      formatCount(peak.usage.count),
      clipped('', report.processes[peak.process]?.label ?? ''),
      make('div', '', ...peak.holders.slice(0, HOLDERS_SHOWN).map(holderLine)),
    ),
  );
  const headings = ['Resource', 'Size', 'Count', 'Process', 'Largest holders'];
  return section('peaks', 'Peaks', [], table(headings, make('tbody', '', ...rows)));
}

/** @param {Process} process */
function gpuPeakOf(process) {
  return highest(process.gpu?.values ?? []);
}

/** @param {Process} process */
function processRow(process) {
  return tableRow(
    process.rank === null ? '' : String(process.rank),
    clipped('', process.host),
    String(process.pid),
    make('span', process.failed ? 'failed' : '', process.ending, process.firstToFail && ' (the first to fail)'),
    formatSeconds(process.seconds),
    formatBytes(gpuPeakOf(process)),
    clipped('label', process.command),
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
    const inRanks = parseRanks(ranks.value);
    const chosen = report.processes
      .filter((process) => !inRanks || (process.rank !== null && inRanks(process.rank)))
      .filter((process) => matches([process.host, process.pid, process.ending, process.command].join(' '), query.value))
      .sort((a, b) => key(a) - key(b) || (a.rank ?? -1) - (b.rank ?? -1));
    pages.show(chosen);
  };
  const order = dropDown('Order', Object.keys(orders), update);
  const ranks = ranksBox(update);
  const query = searchBox('Search processes', update);
  update();
  const headings = ['Rank', 'Host', 'PID', 'State', 'Time', 'GPU memory', 'Command'];
  const controls = report.processes.length > 1 ? [order, ranks, query] : [];
  return section('processes', 'Processes', controls, table(headings, body), pages.more);
}
