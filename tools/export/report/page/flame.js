// A flame graph of a call tree, callers on top. It is as tall as it needs to be, and never scrolls.

const FLAME_ROW_PX = 20;
const NARROWEST_BAR = 0.005;
const CALLERS_SHOWN = 3; // above the culprit, when the graph opens
const DEEPEST_UNFOLDED = 8;

// A branch can be negative, as a correction for a sample that lay across its edge.
function layOutFlame(tree) {
  const shown = node => [...node.children.values()].filter(child => child.ms > 0);
  const own = node => Math.max(node.ms - d3.sum(shown(node), child => child.ms), 0);

  return d3.partition()(
    d3
      .hierarchy(tree, shown)
      .sum(own)
      .sort((a, b) => b.value - a.value),
  );
}

// The widest bars of those that match, none of which is inside another.
function outermost(root, matches) {
  return root
    .descendants()
    .filter(node => node.ancestors().findLast(matches) === node)
    .sort((a, b) => b.value - a.value);
}

// Zooms so that a bar is near the top.
function topFor(node, root) {
  return node?.depth > DEEPEST_UNFOLDED ? node.ancestors()[CALLERS_SHOWN] : root;
}

function flameBar(node, row, left, width, text = node.data.name) {
  const {name, cause, ms} = node.data,
    hasText = width * $('panel').clientWidth > NARROWEST_TEXT_PX;
  const bar = element(
    'button',
    {className: `bar ${cause}`, tabIndex: hasText ? 0 : -1},
    hasText && text,
  );

  bar.style.top = `${FLAME_ROW_PX * row}px`;
  return withTip(place(bar, left, width), `${name}: ${duration(ms)}`);
}

// Above the bar that was zoomed to: the root, its thread, and one bar for all other callers.
function callerBars(top) {
  const callers = top.ancestors().slice(1).reverse();
  const shown = callers.length > 3 ? [...callers.slice(0, 2), callers.at(-1)] : callers;

  return shown.map((node, row) => [
    node,
    flameBar(
      node,
      row,
      0,
      1,
      node.depth > row
        ? `… ${countOf(node.depth - row, 'caller')} … ${node.data.name}`
        : node.data.name,
    ),
  ]);
}

function flameGraph(title, tree, culprit) {
  const root = layOutFlame(tree),
    isCulprit = node => node.data.name === culprit;
  const graph = element('div', {id: 'flame'}),
    found = element('span', {id: 'found'});
  const search = element('input', {id: 'search', type: 'search', placeholder: 'Find a function'});
  const whole = button('Whole graph', () => draw(root));
  const matches = node => node.data.name.toLowerCase().includes(search.value.toLowerCase());

  function draw(top) {
    const bars = callerBars(top),
      above = bars.length,
      size = top.x1 - top.x0;
    const nodes = top.descendants().filter(node => node.x1 - node.x0 > NARROWEST_BAR * size);

    for (const node of nodes)
      bars.push([
        node,
        flameBar(
          node,
          above + node.depth - top.depth,
          (node.x0 - top.x0) / size,
          (node.x1 - node.x0) / size,
        ),
      ]);
    for (const [node, bar] of bars) {
      bar.classList.toggle('culprit', isCulprit(node));
      bar.classList.toggle('faded', !matches(node));
      bar.onclick = () => draw(node);
    }
    graph.style.height = `${FLAME_ROW_PX * (above + d3.max(nodes, n => n.depth) - top.depth + 1)}px`;
    graph.replaceChildren(...bars.map(([, bar]) => bar));
    whole.disabled = top === root;
  }

  search.setAttribute('aria-label', search.placeholder);
  search.oninput = () => {
    const hits = outermost(root, search.value ? matches : isCulprit);
    const ms = d3.sum(hits, node => node.data.ms);

    found.textContent = !search.value
      ? ''
      : !hits.length
        ? 'No match'
        : `${duration(ms)} (${d3.format('.0%')(ms / tree.ms)}) in ${countOf(hits.length, 'place')}`;
    draw(topFor(hits[0], root));
  };
  search.oninput();
  return element(
    'div',
    {},
    element('div', {className: 'toolbar'}, element('h3', {}, title), found, search, whole),
    graph,
  );
}
