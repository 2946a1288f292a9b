// The elements that the sections are built from.

/** @typedef {Node | string | false | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Text that may be cut short, and then shows in full under the pointer.
 * @param {string} className
 * @param {string} text
 */
function clipped(className, text) {
  return Object.assign(make('span', `clipped ${className}`, text), {title: text});
}

/**
 * @param {string} className
 * @param {string} text
 * @param {() => void} onclick
 */
function button(className, text, onclick) {
  return Object.assign(make('button', className, text), {type: 'button', onclick});
}

/**
 * @param {string} label
 * @param {string[]} choices
 * @param {() => void} onchange
 */
function dropDown(label, choices, onchange) {
  const select = make('select', '');
  for (const choice of choices) select.add(new Option(choice));
  select.setAttribute('aria-label', label);
  select.disabled = choices.length < 2;
  select.onchange = onchange;
  return select;
}

/**
 * @param {string} label
 * @param {() => void} oninput
 */
function searchBox(label, oninput) {
  const input = Object.assign(make('input', ''), {type: 'search', placeholder: label, oninput});
  input.setAttribute('aria-label', label);
  return input;
}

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

/**
 * @param {string} className
 * @param {string} text
 * @param {boolean} checked
 * @param {() => void} onchange
 */
function checkBox(className, text, checked, onchange) {
  const input = Object.assign(make('input', ''), {type: 'checkbox', checked, onchange});
  return {input, label: make('label', `check ${className}`, input, text)};
}

/**
 * A fold whose inside is built when it is first opened.
 * @param {string} className
 * @param {Child[]} summary
 * @param {() => Node} inside
 * @param {boolean} open
 */
function fold(className, summary, inside, open = false) {
  const details = make('details', className, make('summary', '', ...summary));
  const fill = () => details.childElementCount === 1 && details.append(inside());
  details.ontoggle = fill;
  details.open = open;
  if (open) fill();
  return details;
}

/**
 * Fills `list` a page at a time, so that its length does not slow the browser.
 * @template Item
 * @param {HTMLElement} list
 * @param {number} pageSize
 * @param {(item: Item, index: number) => Node} build
 */
function pager(list, pageSize, build) {
  /** @type {Item[]} */
  let items = [];
  /** @param {number} count */
  const extend = (count) => {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, shown + count).map((item, i) => build(item, shown + i)));
    const left = items.length - list.childElementCount;
    more.hidden = left === 0;
    more.textContent = `Show more (${formatCount(left)} left)`;
  };
  const more = button('more', '', () => extend(Math.max(pageSize, list.childElementCount)));
  /** @param {Item[]} chosen */
  const show = (chosen) => {
    items = chosen;
    list.replaceChildren();
    extend(pageSize);
  };
  return {more, show};
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} controls
 * @param {Child[]} content
 */
function section(id, title, controls, ...content) {
  const heading = make('div', 'heading', make('h2', '', title), make('div', 'controls', ...controls));
  return Object.assign(make('section', '', heading, ...content), {id});
}
