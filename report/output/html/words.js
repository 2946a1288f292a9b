// Numbers and places as people read them.

/** @param {number} bytes */
function formatBytes(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
  let unit = 0;
  let value = bytes;
  for (; value >= 1023.5 && unit < units.length - 1; ++unit) value /= 1024;
  return `${value.toFixed(unit > 0 && value < 9.95 ? 1 : 0)} ${units[unit]}`;
}

/** @param {number} count */
function formatCount(count) {
  return Math.round(count).toLocaleString('en-US');
}

/**
 * @param {number} value
 * @param {'bytes' | 'count'} unit
 */
function formatAmount(value, unit) {
  return unit === 'bytes' ? formatBytes(value) : formatCount(value);
}

/** @param {Usage} usage */
function formatUsage(usage) {
  return usage.bytes > 0 ? formatBytes(usage.bytes) : formatCount(usage.count);
}

/** @param {number} seconds */
function formatSeconds(seconds) {
  if (seconds < 60) return `${Number(seconds.toPrecision(3))} s`;
  const whole = Math.round(seconds);
  /** @type {[number, string][]} */
  const parts = [
    [Math.floor(whole / 86400), 'd'],
    [Math.floor(whole / 3600) % 24, 'h'],
    [Math.floor(whole / 60) % 60, 'min'],
    [whole % 60, 's'],
  ];
  return parts
    .filter(([amount]) => amount > 0)
    .slice(0, 2)
    .map((part) => part.join(' '))
    .join(' ');
}

/** @param {Frame} frame */
function formatFrame(frame) {
  return frame.name ? `${frame.place} in ${frame.name}` : frame.place;
}

/** @param {string} place */
function fileOf(place) {
  return place.slice(place.lastIndexOf('/') + 1);
}

/**
 * Without the folders of absolute paths: an interpreter's would push its script out of sight.
 * @param {string} command
 */
function briefCommand(command) {
  return command.replace(/(^| )\/\S+\/(?=\S)/g, '$1…/');
}

/** @param {TestShare} test */
function formatTest(test) {
  return test.parameter ? `${test.name} (${test.parameter})` : test.name;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string} query */
function wordsOf(query) {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/** @param {string} text */
function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Whether the text holds every word of the query, in any case.
 * @param {string} text
 * @param {string} query
 */
function matches(text, query) {
  const lower = text.toLowerCase();
  return wordsOf(query).every((word) => lower.includes(word));
}

/** @typedef {(rank: number) => boolean} RankTest */

/**
 * Reads "3" or "0-7, 12".
 * @param {string} text
 * @returns {?RankTest} Null if the text is no list of ranks.
 */
function parseRanks(text) {
  const parts = text.replace(/\s*-\s*/g, '-').split(/[\s,]+/).filter(Boolean);
  if (parts.length === 0 || !parts.every((part) => /^\d+(-\d+)?$/.test(part))) return null;
  const ranges = parts.map((part) => part.split('-').map(Number));
  return (rank) => ranges.some(([first, last = first]) => first <= rank && rank <= last);
}
