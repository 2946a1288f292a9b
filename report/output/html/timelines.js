// Memory over time: by site, by rank, and against the driver's own figure.

const RANKS_BESIDE_SPREAD = 3;
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [13, 7], [2, 8], [6, 2, 2, 2, 2, 2]];

/**
 * Those that grow first, then the largest.
 * @param {Site[]} sites
 * @param {'bytes' | 'count'} unit
 * @param {Grid} grid
 * @param {?RankTest} inRanks
 */
function siteLayers(sites, unit, grid, inRanks) {
  return sites
    .flatMap((site) => {
      /** @type {{bytes: ?Timeline, count: ?Timeline}[]} */
      const parts = inRanks ? site.shares.filter((share) => inRanks(share.rank)) : [site];
      const values = runningSums(parts.filter((part) => part[unit]).map((part) => resample(part[unit], grid))).pop();
      return values ? [{site, values, top: highest(values)}] : [];
    })
    .sort((a, b) => Number(b.site.growing) - Number(a.site.growing) || b.top - a.top);
}

/**
 * A legend is narrow, so it has the folders only of files that need them to differ.
 * @param {Site} site
 * @param {Site[]} beside
 */
function siteLabel({site, call, owner}, beside) {
  if (site === null) return placeLabel(call, '', owner);
  const pathOf = (/** @type {number} */ frame) => report.frames[frame].place.replace(/:\d+$/, '');
  const others = beside.flatMap((one) => (one.site === null ? [] : [pathOf(one.site)]));
  const label = frameLabel(site, owner);
  const hasNamesake = others.some((path) => path !== pathOf(site) && fileOf(path) === fileOf(pathOf(site)));
  label.classList.toggle('no-folders', !hasNamesake);
  return label;
}

/**
 * @param {Site[]} sites
 * @param {'bytes' | 'count'} unit
 * @param {Grid} grid
 * @param {?RankTest} inRanks
 * @returns {Curve[]}
 */
function siteCurves(sites, unit, grid, inRanks) {
  const drawn = siteLayers(sites, unit, grid, inRanks);
  const rest = drawn.splice(SERIES_COLOURS);
  // A site keeps the colour that it has for all ranks. One that has none there takes a colour that is left.
  const usual = siteLayers(sites, unit, grid, null).map((layer) => layer.site);
  const owners = Array.from({length: SERIES_COLOURS}, (_, i) => drawn.find((layer) => layer.site === usual[i]));
  for (const layer of drawn) if (!owners.includes(layer)) owners[owners.indexOf(undefined)] = layer;
  /** @type {Curve[]} */
  const curves = drawn.map((layer) => ({
    label: siteLabel(layer.site, drawn.map((one) => one.site)),
    colour: seriesColour(owners.indexOf(layer)),
    values: layer.values,
    tag: layer.site.growing ? 'growing' : '',
  }));
  const others = runningSums(rest.map((one) => one.values)).pop();
  if (others) curves.push({label: `${formatCount(rest.length)} more`, colour: '--series-rest', values: others});
  return curves;
}

/** @param {TimeAxis} axis */
function siteChart(axis) {
  const choices = measures();
  const update = () => {
    const {includes, unit} = choices[choice.selectedIndex];
    const inRanks = ranks.read();
    const sites = report.sites.filter((site) => includes(site.resource));
    const missing = sites.filter((site) => !site[unit]).length;
    const processes = processesIn(inRanks).length;
    const caption = [
      processes > 1 && `The sum of ${formatCount(processes)} processes.`,
      missing > 0 && `Sites too small or too brief to draw: ${formatCount(missing)}.`,
      inRanks && unknownByRank('Sites', sites.filter((site) => !site.allByRank).length),
    ];
    chart.show(siteCurves(sites, unit, axis.grid, inRanks), unit, 'stacked', caption.filter(Boolean).join(' '));
  };
  const choice = dropDown('Resource', choices.map((measure) => measure.label), update);
  choice.selectedIndex = firstMeasure(choices);
  const ranks = shareFilter(update);
  const chart = new Chart('by-site', 'By site', axis, [ranks.input, choice], ranks.tally);
  update();
  return chart.element;
}

/**
 * There are more ranks than colours, so a line whose colour is in the chart already is told apart by its dashes.
 * @param {Curve[]} curves
 * @returns {Curve[]}
 */
function dashedWhereAlike(curves) {
  return curves.map((curve, i) => ({
    ...curve,
    dash: DASHES[curves.slice(0, i).filter((earlier) => earlier.colour === curve.colour).length],
  }));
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

/** @param {TimeAxis} axis */
function rankChart(axis) {
  /** @type {{label: string, field: 'gpu' | 'pinned' | 'resident'}[]} */
  const kinds = [
    {label: 'GPU memory', field: 'gpu'},
    {label: 'Pinned memory', field: 'pinned'},
    {label: 'Host memory, resident', field: 'resident'},
  ];
  const choices = kinds.filter(({field}) => report.processes.some((process) => process[field]));
  if (choices.length === 0) return null;
  const inOrder = [...report.processes].sort((a, b) => (a.rank ?? -1) - (b.rank ?? -1));
  const update = () => {
    const {field} = choices[choice.selectedIndex];
    const chosen = new Set(processesIn(ranks.read()));
    /** @type {(process: Process, index: number) => Curve} */
    const lineOf = (process, index) => ({
      label: process.label,
      colour: seriesColour(index),
      values: resample(process[field] ?? idleTimeline(process), axis.grid),
    });
    const lines = inOrder.flatMap((process, index) => (chosen.has(process) ? [lineOf(process, index)] : []));
    const [{resident, label}] = report.processes;
    if (field === 'gpu' && report.processes.length === 1 && resident) {
      const host = {label: 'host, resident', colour: seriesColour(1), values: resample(resident, axis.grid)};
      return chart.show([{...lines[0], label: 'GPU'}, host], 'bytes', 'lines', label);
    }
    if (lines.length <= SERIES_COLOURS) return chart.show(dashedWhereAlike(lines), 'bytes', 'lines', '');
    const largest = lines
      .map((line) => ({...line, top: highest(line.values)}))
      .sort((a, b) => b.top - a.top)
      .slice(0, RANKS_BESIDE_SPREAD);
    const curves = [...spreadCurves(lines.map((line) => line.values)), ...dashedWhereAlike(largest)];
    chart.show(curves, 'bytes', 'spread', 'The band spans all of them; the lines are those that held the most.');
  };
  const choice = dropDown('Memory', choices.map((one) => one.label), update);
  const ranks = rankFilter(update);
  const title = report.processes.some((process) => process.rank !== null) ? 'By rank' : 'By process';
  const chart = new Chart('by-rank', title, axis, [ranks.input, choice], ranks.tally);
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

/** @param {TimeAxis} axis */
function driverChart(axis) {
  const gpus = report.gpus
    .filter((gpu) => gpu.driver)
    .sort((a, b) => b.unexplainedRate - a.unexplainedRate || b.driverPeak - a.driverPeak);
  if (gpus.length === 0) return null;
  const update = () => {
    const gpu = gpus[choice.selectedIndex];
    const tag = gpu.unexplainedRate > 0 ? 'unexplained growth' : '';
    const curves = [
      {label: 'in use, says the driver', colour: seriesColour(1), values: resample(gpu.driver, axis.grid), tag},
      {label: 'tracked by gpuleak', colour: seriesColour(0), values: resample(gpu.tracked, axis.grid)},
    ];
    chart.show(curves, 'bytes', 'lines', driverCaption(gpu));
  };
  const choice = dropDown('GPU', gpus.map((gpu) => gpu.uuid.slice(0, 12)), update);
  const chart = new Chart('by-gpu', 'Against the driver', axis, [choice]);
  update();
  return chart.element;
}

/** @param {TimeAxis} axis */
function poolChart(axis) {
  const pools = report.pools.filter((pool) => pool.reserved);
  if (pools.length === 0) return null;
  const update = () => {
    const pool = pools[choice.selectedIndex];
    const curves = [
      {label: 'reserved', colour: seriesColour(1), values: resample(pool.reserved, axis.grid)},
      {label: 'in use', colour: seriesColour(0), values: resample(pool.used, axis.grid)},
    ];
    chart.show(curves, 'bytes', 'lines', `${pool.trim} gives back what lies idle in ${pool.name}.`);
  };
  const choice = dropDown('Pool', pools.map((pool) => pool.name), update);
  const chart = new Chart('by-pool', 'Reserved and in use', axis, [choice]);
  update();
  return chart.element;
}

function timelinesSection() {
  const grid = makeGrid();
  if (grid.seconds.length === 0 || report.holdings.length === 0) return null;
  const axis = new TimeAxis(grid);
  const hint = usageHint('Drag to zoom, double-click to go back', 'Tap to read, drag across to zoom', TIME_KEYS_HELP);
  const charts = make('div', 'charts', siteChart(axis), rankChart(axis), driverChart(axis), poolChart(axis));
  return section('over-time', ['Memory over time'], [hint], charts);
}
