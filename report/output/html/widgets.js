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
 * "[owner] src/a.cpp:41 in f()". Where room is short the folders go first, then the name, and never the file or line.
 * @param {string} place
 * @param {string} name
 * @param {string} owner
 */
function placeLabel(place, name = '', owner = 'application') {
  const file = fileOf(place);
  const folder = place.slice(0, place.length - file.length);
  const label = make(
    'span',
    'label place',
    owner !== 'application' && make('span', 'owner', `[${owner}] `),
    folder && make('span', 'folder', Object.assign(make('bdi', '', folder), {dir: 'ltr'})),
    make('span', 'file', file),
    name && make('span', 'name', ` in ${name}`),
  );
  return Object.assign(label, {title: label.textContent});
}

/**
 * @param {number} frame
 * @param {string} owner
 */
function frameLabel(frame, owner) {
  return placeLabel(report.frames[frame].place, report.frames[frame].name, owner);
}

/**
 * Leaves other keys, and the browser's own shortcuts, to the browser.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
function actOnKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
}

/**
 * How to use a chart, for whichever of these the reader has in hand.
 * @param {string} mouse
 * @param {string} finger
 * @param {string} keys
 */
function usageHint(mouse, finger, keys) {
  const hints = Object.entries({mouse, finger, keys}).map(([means, text]) => make('span', `by-${means}`, text));
  return make('span', 'caption hint', ...hints);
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
 * @param {string} className
 * @param {string} text
 * @param {boolean} checked
 * @param {() => void} onchange
 */
function checkBox(className, text, checked, onchange) {
  const input = Object.assign(make('input', ''), {type: 'checkbox', defaultChecked: checked, onchange});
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
 * @param {Child[]} title Its text, and what stands beside that.
 * @param {Child[]} controls
 * @param {Child[]} content
 */
function section(id, [title, ...beside], controls, ...content) {
  const heading = make('div', 'heading', make('h2', '', title), ...beside, make('div', 'controls', ...controls));
  return Object.assign(make('section', '', heading, ...content), {id});
}
