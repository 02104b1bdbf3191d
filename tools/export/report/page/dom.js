// Makes elements and amounts. Names are the user's text: they go in as text nodes alone.
'use strict';

const $ = id => document.getElementById(id);
const NARROWEST_TEXT_PX = 36;
const hasPlots = 'd3' in window;

// Children that are false, null or empty are left out.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const span = (className, ...children) => element('span', {className}, ...children);
const paragraph = (className, ...children) => element('p', {className}, ...children);
const button = (text, onclick) => element('button', {onclick}, text);
const joined = (nodes, between) => nodes.flatMap((node, i) => (i ? [between, node] : [node]));
const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);
const countOf = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

// Rounds as words_ms() does, so that a figure reads the same here and in a sentence.
function duration(ms) {
  const size = Math.abs(ms);
  if (!Number.isFinite(ms)) return 'unknown';
  if (size >= 999.5) return `${(ms / 1000).toFixed(size < 9995 ? 2 : 1)} s`;
  return `${ms.toFixed(size < 0.995 ? 2 : size < 19.95 ? 1 : 0)} ms`;
}

const amount = (value, unit) =>
  `${value.toLocaleString('en', {maximumSignificantDigits: 3})}${/^[%/]/.test(unit) ? '' : ' '}${unit}`;
const signed = (value, format) => `${value < 0 ? '−' : '+'}${format(Math.abs(value))}`;

// page.css gives each kind its colour.
const keyOf = (kind, text = kind) => span('key', element('i', {className: `swatch ${kind}`}), text);
const colourOf = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);

// `left` and `width` are shares of the parent's width.
function place(node, left, width) {
  Object.assign(node.style, {left: `${100 * left}%`, width: `${100 * width}%`});
  return node;
}

function showTip(event, text) {
  const tip = Object.assign($('tip'), {textContent: text, hidden: false});
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;

  tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, room))}px`;
  tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 12)}px`;
}

function hideTip() {
  $('tip').hidden = true;
}

// A touch shows it too, which a `title` would not.
function withTip(node, text) {
  node.onpointermove = node.onpointerup = event => showTip(event, text);
  node.onpointerleave = event => event.pointerType === 'mouse' && hideTip();
  return node;
}

// `columns` maps each heading to [class, function that gives a row's cell]. In a narrow window a
// row becomes a block, in which each cell names its column.
function table(rows, columns) {
  const entries = Object.entries(columns);
  const cell =
    row =>
    ([heading, [className, content]]) => {
      const node = element('td', {className}, content(row));
      node.dataset.label = heading;
      return node;
    };

  return element(
    'table',
    {},
    element(
      'thead',
      {},
      element(
        'tr',
        {},
        ...entries.map(([heading, [className]]) => element('th', {className}, heading)),
      ),
    ),
    element('tbody', {}, ...rows.map(row => element('tr', {}, ...entries.map(cell(row))))),
  );
}

// `commands` maps what each is for to its words. A click selects one whole.
function commandList(commands) {
  return element(
    'div',
    {className: 'commands'},
    ...Object.entries(commands)
      .filter(([, words]) => words)
      .map(([purpose, words]) =>
        element('p', {}, span('dim', purpose), element('code', {}, words)),
      ),
  );
}
