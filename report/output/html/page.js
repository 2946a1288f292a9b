// Replaces the text report, which the page shows where scripts are forbidden, with the sections.

const MESSAGES_A_PAGE = 5;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} className
 * @param {string} title
 * @param {string[]} messages
 */
function messageList(className, title, messages) {
  if (messages.length === 0) return '';
  const list = make('ul', '');
  const pages = pager(list, MESSAGES_A_PAGE, (/** @type {string} */ message) => make('li', '', message));
  pages.show(messages);
  return make('div', `messages ${className}`, make('h2', '', title), list, pages.more);
}

function runFacts() {
  const facts = [];
  if (report.processes.length > 0) {
    const start = report.processes.reduce((first, process) => Math.min(first, process.start), Infinity);
    const end = report.processes.reduce((last, process) => Math.max(last, process.start + process.seconds * 1000), 0);
    const hosts = new Set(report.processes.map((process) => process.host));
    facts.push(new Date(start).toLocaleString([], {dateStyle: 'medium', timeStyle: 'short'}));
    facts.push(formatSeconds(Math.round(end - start) / 1000));
    facts.push(hosts.size === 1 ? [...hosts][0] : `${formatCount(hosts.size)} hosts`);
  }
  const gpus = report.gpus.length;
  if (gpus > 0) facts.push(gpus === 1 ? report.gpus[0].name : `${formatCount(gpus)} GPUs`);
  return [...facts, `gpuleak ${report.version}`].join(' · ');
}

function buildPage() {
  Object.assign(byId('command'), {textContent: briefCommand(report.command), title: report.command});
  byId('banner').className = report.tone;
  byId('banner').append(make('p', 'facts', runFacts()));
  const sections = [findingsSection(), timelinesSection(), flameSection(), peaksSection(), processesSection()].flatMap(
    (one) => one ?? [],
  );
  for (const one of sections) {
    const title = one.querySelector('h2')?.textContent ?? '';
    byId('contents').append(Object.assign(make('a', '', title), {href: `#${one.id}`}));
  }
  byId('sections').replaceChildren(
    messageList('warning', 'The evidence is incomplete', report.problems),
    messageList('note', 'Limits of this report', report.remarks),
    ...sections,
  );
  // The text report follows the script, so that the browser need never lay out its many lines.
  document.body.className = 'built';
}

buildPage();
