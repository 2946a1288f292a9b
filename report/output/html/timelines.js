// Memory over time: by site, by rank, and against the driver's own figure.

const RANKS_BESIDE_SPREAD = 3;

/**
 * @param {Measure} measure
 * @param {Grid} grid
 * @returns {Curve[]}
 */
function siteCurves(measure, grid) {
  const drawn = report.sites
    .filter((site) => measure.includes(site.resource) && site[measure.unit])
    .map((site) => ({site, values: resample(site[measure.unit], grid)}))
    .sort((a, b) => Number(b.site.growing) - Number(a.site.growing) || highest(b.values) - highest(a.values));
  const rest = drawn.splice(SERIES_COLOURS);
  /** @type {Curve[]} */
  const curves = drawn.map(({site, values}, i) => ({
    label: site.label,
    colour: seriesColour(i),
    values,
    tag: site.growing ? 'growing' : '',
  }));
  const others = runningSums(rest.map((one) => one.values)).pop();
  if (others) curves.push({label: `${formatCount(rest.length)} more`, colour: '--series-rest', values: others});
  // What grows lies on top, where it does not tilt the layers that are level.
  return [...curves.filter((curve) => !curve.tag), ...curves.filter((curve) => curve.tag)];
}

/** @param {Grid} grid */
function siteChart(grid) {
  const choices = measures();
  const update = () => {
    const measure = choices[choice.selectedIndex];
    const missing = report.sites.filter((site) => measure.includes(site.resource) && !site[measure.unit]).length;
    const sum = report.processes.length > 1 ? `The sum of ${formatCount(report.processes.length)} processes. ` : '';
    const caption = sum + (missing > 0 ? `Sites too small or too brief to draw: ${formatCount(missing)}.` : '');
    chart.show(siteCurves(measure, grid), measure.unit, 'stacked', caption);
  };
  const choice = dropDown('Resource', choices.map((measure) => measure.label), update);
  choice.selectedIndex = firstMeasure(choices);
  const chart = new Chart('by-site', 'By site', grid, [choice]);
  update();
  return chart.element;
}

/**
 * The highest, lowest and median of the processes that were running at each time.
 * @param {(number | null)[][]} rows
 * @returns {Curve[]}
 */
function spreadCurves(rows) {
  const columns = rows[0].map((_, i) => Float64Array.from(rows.flatMap((row) => row[i] ?? [])).sort());
  /** @param {number} share */
  const quantile = (share) => columns.map((column) => column[Math.floor(share * (column.length - 1))] ?? null);
  return [
    {label: `highest of ${formatCount(rows.length)}`, colour: '--series-rest', values: quantile(1)},
    {label: 'lowest', colour: '--series-rest', values: quantile(0)},
    {label: 'median', colour: '--text', values: quantile(0.5)},
  ];
}

/** @param {Grid} grid */
function rankChart(grid) {
  /** @type {{label: string, field: 'gpu' | 'pinned' | 'resident'}[]} */
  const kinds = [
    {label: 'GPU memory', field: 'gpu'},
    {label: 'Pinned memory', field: 'pinned'},
    {label: 'Host memory, resident', field: 'resident'},
  ];
  const choices = kinds.filter(({field}) => report.processes.some((process) => process[field]));
  if (choices.length === 0) return null;
  const update = () => {
    const {field} = choices[choice.selectedIndex];
    const inRanks = parseRanks(ranks.value);
    const lines = report.processes
      .filter((process) => !inRanks || (process.rank !== null && inRanks(process.rank)))
      .sort((a, b) => (a.rank ?? -1) - (b.rank ?? -1))
      .map((process) => ({label: process.label, values: resample(process[field] ?? idleTimeline(process), grid)}));
    /** @param {typeof lines} some */
    const coloured = (some) => some.map((line, i) => ({...line, colour: seriesColour(i)}));
    const [resident] = report.processes.map((process) => process.resident);
    if (field === 'gpu' && report.processes.length === 1 && lines.length === 1 && resident) {
      const host = {label: 'host, resident', values: resample(resident, grid)};
      return chart.show(coloured([{...lines[0], label: 'GPU'}, host]), 'bytes', 'lines', lines[0].label);
    }
    if (lines.length <= SERIES_COLOURS) return chart.show(coloured(lines), 'bytes', 'lines', '');
    const largest = lines
      .map((line) => ({...line, top: highest(line.values)}))
      .sort((a, b) => b.top - a.top)
      .slice(0, RANKS_BESIDE_SPREAD);
    const curves = [...spreadCurves(lines.map((line) => line.values)), ...coloured(largest)];
    chart.show(curves, 'bytes', 'spread', 'The band spans all of them; the lines are those that held the most.');
  };
  const choice = dropDown('Memory', choices.map((one) => one.label), update);
  const ranks = ranksBox(update);
  const chart = new Chart('by-rank', ranks.hidden ? 'By process' : 'By rank', grid, [ranks, choice]);
  update();
  return chart.element;
}

/**
 * Zero for as long as the process ran.
 * @param {Process} process
 * @returns {Timeline}
 */
function idleTimeline(process) {
  const interval = Math.max(1, process.seconds * 500);
  return {start: process.start + interval, interval, values: [0]};
}

/** @param {Gpu} gpu */
function driverCaption(gpu) {
  const rising = gpu.unexplainedRate > 0 ? ` That part grows by ${formatBytes(gpu.unexplainedRate)}/s.` : '';
  return (
    `${gpu.name}: at the peak, ${formatBytes(gpu.driverPeak)} of ${formatBytes(gpu.total)} was in use and ` +
    `${formatBytes(gpu.unexplained)} was unexplained.${rising} The driver's figure is for the whole GPU: it ` +
    'includes contexts, code, the memory behind handles, and other processes.'
  );
}

/** @param {Grid} grid */
function driverChart(grid) {
  const gpus = report.gpus
    .filter((gpu) => gpu.driver)
    .sort((a, b) => b.unexplainedRate - a.unexplainedRate || b.driverPeak - a.driverPeak);
  if (gpus.length === 0) return null;
  const update = () => {
    const gpu = gpus[choice.selectedIndex];
    const tag = gpu.unexplainedRate > 0 ? 'unexplained growth' : '';
    const curves = [
      {label: 'in use, says the driver', colour: seriesColour(1), values: resample(gpu.driver, grid), tag},
      {label: 'tracked by gpuleak', colour: seriesColour(0), values: resample(gpu.tracked, grid)},
    ];
    chart.show(curves, 'bytes', 'lines', driverCaption(gpu));
  };
  const choice = dropDown('GPU', gpus.map((gpu) => gpu.uuid.slice(0, 12)), update);
  const chart = new Chart('by-gpu', 'Against the driver', grid, [choice]);
  update();
  return chart.element;
}

/** @param {Grid} grid */
function poolChart(grid) {
  const pools = report.pools.filter((pool) => pool.reserved);
  if (pools.length === 0) return null;
  const update = () => {
    const pool = pools[choice.selectedIndex];
    const curves = [
      {label: 'reserved', colour: seriesColour(1), values: resample(pool.reserved, grid)},
      {label: 'in use', colour: seriesColour(0), values: resample(pool.used, grid)},
    ];
    chart.show(curves, 'bytes', 'lines', `${pool.trim} gives back what lies idle in ${pool.name}.`);
  };
  const choice = dropDown('Pool', pools.map((pool) => pool.name), update);
  const chart = new Chart('by-pool', 'Reserved and in use', grid, [choice]);
  update();
  return chart.element;
}

function timelinesSection() {
  const grid = makeGrid();
  if (grid.seconds.length === 0 || report.holdings.length === 0) return null;
  const hint = make('span', 'caption', 'Drag to zoom, double-click to go back');
  const charts = make('div', 'charts', siteChart(grid), rankChart(grid), driverChart(grid), poolChart(grid));
  return section('over-time', 'Memory over time', [hint], charts);
}
