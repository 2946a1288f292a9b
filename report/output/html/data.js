// The report, as page_data.cpp writes it. Every string is plain text, and goes into the page only as a text node.

/**
 * @typedef {{count: number, bytes: number}} Usage
 * @typedef {{start: number, interval: number, values: number[]}} Timeline In milliseconds since 1970.
 * @typedef {{name: string, place: string, source: string, role: string, library: string}} Frame
 * @typedef {{call: string, frames: number[], site: ?number, truncated: boolean}} Trace Innermost frame first.
 * @typedef {{amount: string, stacks: {label: string, trace: number}[]}} Path
 * @typedef {{name: string, parameter: string, amount: string}} TestShare
 * @typedef {{rank: number, peak: Usage, end: Usage}} RankShare
 * @typedef {{resource: string, trace: number, peak: Usage, end: Usage, shares: RankShare[]}} Holding Of one stack.
 * @typedef {{owner: string, site: ?number, usage: Usage}} Holder
 * @typedef {{resource: string, usage: Usage, process: number, holders: Holder[]}} Peak
 */

/**
 * @typedef {object} Site
 * @property {string} owner
 * @property {?number} site
 * @property {string} call
 * @property {string} resource
 * @property {boolean} growing
 * @property {?Timeline} bytes
 * @property {?Timeline} count
 * @property {{rank: number, bytes: ?Timeline, count: ?Timeline}[]} shares
 * @property {boolean} allByRank Whether the shares cover all its stacks.
 */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {string} group Its severity, or why it is not listed: folded, baselined, suppressed, kept or fixed.
 * @property {string} kind
 * @property {string} resource
 * @property {string} owner
 * @property {string} headline
 * @property {?number} site
 * @property {number[]} ranks
 * @property {string} reach
 * @property {string} reachDoubt
 * @property {string} heldBy
 * @property {TestShare[]} tests
 * @property {string} suppressedBy
 * @property {string} body As in the text report.
 * @property {Path[]} paths
 */

/**
 * @typedef {object} Process
 * @property {string} label
 * @property {?number} rank
 * @property {string} host
 * @property {number} pid
 * @property {string} command
 * @property {string} ending
 * @property {boolean} failed
 * @property {boolean} firstToFail
 * @property {number} start
 * @property {number} seconds
 * @property {?Timeline} gpu
 * @property {?Timeline} pinned
 * @property {?Timeline} resident
 */

/**
 * @typedef {object} Pool
 * @property {string} name
 * @property {string} trim
 * @property {?Timeline} reserved
 * @property {?Timeline} used
 */

/**
 * @typedef {object} Gpu
 * @property {string} uuid
 * @property {string} name
 * @property {number} total
 * @property {?Timeline} driver
 * @property {?Timeline} tracked
 * @property {number} driverPeak
 * @property {number} unexplained At the driver's peak.
 * @property {number} unexplainedRate Bytes a second; 0 unless it kept rising.
 */

/**
 * @typedef {object} PageData
 * @property {string} version
 * @property {string} tone
 * @property {string} command
 * @property {string[]} problems
 * @property {string[]} remarks
 * @property {string[]} notes The text report's lines about the folded findings.
 * @property {Record<string, {noun: string, onGpu: boolean}>} resources
 * @property {Frame[]} frames
 * @property {Trace[]} traces
 * @property {Finding[]} findings
 * @property {Process[]} processes
 * @property {Gpu[]} gpus
 * @property {Pool[]} pools
 * @property {Peak[]} peaks
 * @property {Site[]} sites
 * @property {Holding[]} holdings
 */

/** @type {PageData} */
const report = JSON.parse(document.getElementById('data')?.textContent ?? '');

/**
 * Resources that are drawn together, and how they are measured.
 * @typedef {{label: string, unit: 'bytes' | 'count', includes: (resource: string) => boolean}} Measure
 */

/**
 * All that fills the GPU, then each resource that was held.
 * @returns {Measure[]}
 */
function measures() {
  const held = [...new Set(report.holdings.map((holding) => holding.resource))];
  /** @type {Measure[]} */
  const list = held.map((resource) => ({
    label: capitalised(report.resources[resource].noun),
    unit: report.holdings.some((one) => one.resource === resource && one.peak.bytes + one.end.bytes > 0)
      ? 'bytes'
      : 'count',
    includes: (other) => other === resource,
  }));
  /** @param {string} resource */
  const onGpu = (resource) => report.resources[resource].onGpu;
  if (held.filter(onGpu).length > 1) list.unshift({label: 'All GPU memory', unit: 'bytes', includes: onGpu});
  return list;
}

/**
 * The one to show first: the reader came for what grows, or else for what is largest.
 * @param {Measure[]} list
 */
function firstMeasure(list) {
  const growing = report.sites.find((site) => site.growing);
  return Math.max(0, growing ? list.findIndex((measure) => measure.includes(growing.resource)) : 0);
}
