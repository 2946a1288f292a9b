// Finds words in findings, and in every frame of their stacks.

/** @type {Map<Finding, string>} */
const ownTexts = new Map();
/** @type {?string[]} */
let frameTexts = null;

/** @param {Finding} finding */
function ownText(finding) {
  const {id, kind, resource, owner, headline, body, reach, heldBy, suppressedBy} = finding;
  const text =
    ownTexts.get(finding) ??
    [id, kind, resource, owner, headline, body, reach, heldBy, suppressedBy, ...finding.tests.map(formatTest)]
      .concat(tracesOf(finding).map((trace) => trace.call))
      .join('\n')
      .toLowerCase();
  ownTexts.set(finding, text);
  return text;
}

/** @param {Finding} finding */
function tracesOf(finding) {
  return finding.paths.flatMap((path) => path.stacks.map((stack) => report.traces[stack.trace]));
}

class Search {
  /** @param {string} query */
  constructor(query) {
    // Findings share most of their frames, so each frame is read once for each word.
    this.words = wordsOf(query).map((word) => {
      frameTexts ??= report.frames.map((one) => [formatFrame(one), one.source, one.library].join('\n').toLowerCase());
      return {word, inFrame: frameTexts.map((text) => text.includes(word))};
    });
  }

  /**
   * Whether each word is somewhere in it.
   * @param {Finding} finding
   */
  finds(finding) {
    return this.words.every(
      ({word, inFrame}) => ownText(finding).includes(word) || firstFrame(finding, inFrame) !== undefined,
    );
  }

  /**
   * A frame that explains a match which the finding's own text does not.
   * @param {Finding} finding
   */
  hiddenMatch(finding) {
    const unexplained = this.words.find(({word}) => !ownText(finding).includes(word));
    return unexplained && firstFrame(finding, unexplained.inFrame);
  }
}

/**
 * @param {Finding} finding
 * @param {boolean[]} chosen
 */
function firstFrame(finding, chosen) {
  for (const trace of tracesOf(finding)) {
    const index = trace.frames.find((one) => chosen[one]);
    if (index !== undefined) return report.frames[index];
  }
  return undefined;
}
