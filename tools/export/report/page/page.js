// Shows the data of report_html.c. Names are the user's text: they go in as text nodes alone.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const COLOURS = {
  cpu: '#f0a04b', gpu: '#6cb2f0', compile: '#c79bf2', present: '#7fcf9a', io: '#e6cf4f',
  preempted: '#f28b9b', sync: '#5fd0cf', blocked: '#bfa58c', unknown: '#b4bcc4',
};
const LINE_COLOUR = '#7d8894';
const CLICK_REACH_PX = 6;
const NARROWEST_TEXT = 0.025; // of the page's width
const MOST_LINKS = 12;
const MOST_CULPRITS = 5;

let view; // {process, frames, hitches: by index into frames, selected, plot}

const $ = id => document.getElementById(id);
const ms = value => value === null ? 'unknown' : `${value.toFixed(value < 1 ? 2 : 1)} ms`;
const placeOf = item => item.queue ?? item.thread ?? '';

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function causeLabel(cause) {
  const swatch = element('i', {className: 'swatch'});
  swatch.style.background = COLOURS[cause];
  return element('span', {}, swatch, cause);
}

function bar(text, tip, cause, left, width) {
  const node = element('div', {className: 'bar', title: tip}, width > NARROWEST_TEXT ? text : '');
  Object.assign(node.style,
    {left: `${100 * left}%`, width: `${100 * width}%`, backgroundColor: COLOURS[cause]});
  node.onmouseenter = () => { $('tip').textContent = tip; };
  return node;
}

function showPath(legs) {
  const lanes = new Map();
  const begin = legs[0]?.offset_ms;
  const length = legs.reduce((sum, leg) => sum + leg.duration_ms, 0);

  for (const leg of legs) {
    const key = leg.queue ?? leg.tid;
    if (!lanes.has(key))
      lanes.set(key, element('div', {className: 'lane'},
        element('span', {title: placeOf(leg)}, placeOf(leg)), element('div')));
    const tip = `${leg.cause}: ${leg.activity} on ${placeOf(leg)}, ${ms(leg.duration_ms)}` +
      (leg.inferred ? ' (inferred)' : '');
    const node = bar(`${leg.activity}, ${ms(leg.duration_ms)}`, tip, leg.cause,
      (leg.offset_ms - begin) / length, leg.duration_ms / length);
    node.classList.toggle('inferred', leg.inferred);
    lanes.get(key).lastChild.append(node);
  }
  $('path').replaceChildren(...lanes.values());
}

function flameTree(costs) {
  const root = {name: 'all', cause: 'unknown', ms: 0, children: new Map()};

  for (const [cause, place, stack, time] of costs) {
    const names = [];
    for (let at = stack; at; at = data.stacks[at - 1][0])
      names.push(data.names[data.stacks[at - 1][1]]);
    names.push(`${cause} on ${data.names[place]}`);

    let node = root;
    root.ms += time;
    for (const name of names.reverse()) {
      if (!node.children.has(name))
        node.children.set(name, {name, cause, ms: 0, parent: node, children: new Map()});
      node = node.children.get(name);
      node.ms += time;
    }
  }
  return root;
}

function showFlame(top, culprit) {
  const bars = document.createDocumentFragment(), above = [];
  let depths = 0;
  const add = (node, depth, left, width) => {
    const box = bar(node.name, `${node.name}: ${ms(node.ms)}`, node.cause, left, width);
    box.style.top = `${20 * depth}px`;
    box.classList.toggle('culprit', node.name === culprit);
    box.onclick = () => showFlame(node, culprit);
    bars.append(box);
    depths = Math.max(depths, depth + 1);
  };
  const addTree = (node, depth, left) => {
    add(node, depth, left, node.ms / top.ms);
    for (const child of [...node.children.values()].sort((a, b) => b.ms - a.ms)) {
      if (child.ms > top.ms / 1000)
        addTree(child, depth + 1, left);
      left += child.ms / top.ms;
    }
  };

  for (let node = top.parent; node; node = node.parent)
    above.unshift(node);
  above.forEach((node, depth) => add(node, depth, 0, 1));
  addTree(top, above.length, 0);
  $('flame').style.height = `${20 * depths}px`;
  $('flame').replaceChildren(bars);
}

function showFrame(index) {
  const {frames, hitches} = view, hitch = hitches.get(index), detail = frames.details[index];

  view.selected = index;
  view.plot?.updateOptions({});
  $('frame').hidden = false;
  $('frame-title').textContent = `Frame ${frames.numbers[index]}: ` +
    (hitch ? `${ms(hitch.duration_ms)} (usual ${ms(hitch.usual_ms)})` : ms(frames.ms[index]));
  if (hitch)
    $('story').replaceChildren(causeLabel(hitch.cause), `: ${hitch.text}`);
  else
    $('story').replaceChildren('Not a hitch.');
  $('advice').textContent = hitch?.advice ?? '';
  $('symbols').textContent =
    hitch?.unnamed ? `${hitch.unnamed.module} has no symbols: ${hitch.unnamed.remedy}.` : '';
  $('tip').textContent = detail ? '' : 'Only the slowest frames have their paths in this file. ' +
    `For this one, run: qprof report --frame ${frames.numbers[index]}`;
  $('detail').hidden = !detail;
  if (detail) {
    showPath(detail.critical_path);
    showFlame(flameTree(detail.costs), hitch?.culprit);
  }
}

// A spike is thinner than a pixel, so a click takes the slowest frame near it.
function showFrameNear(indexAt, x) {
  const times = view.frames.ms;
  const clamp = index => Math.min(Math.max(Math.round(index), 0), times.length - 1);
  let best = clamp(indexAt(x));

  for (let i = clamp(indexAt(x - CLICK_REACH_PX)); i <= clamp(indexAt(x + CLICK_REACH_PX)); i++) {
    if (times[i] > times[best] * (view.hitches.has(best) ? 1 : 1.2))
      best = i;
  }
  showFrame(best);
}

function markHitches(context, area, plot) {
  if (view.selected !== undefined) {
    context.fillStyle = '#8884';
    context.fillRect(plot.toDomXCoord(view.selected) - 4, area.y, 8, area.h);
  }
  for (const [index, hitch] of view.hitches) {
    context.fillStyle = COLOURS[hitch.cause];
    context.beginPath();
    context.arc(...plot.toDomCoords(index, view.frames.ms[index]), 5, 0, 2 * Math.PI);
    context.fill();
  }
}

function plotWithDygraphs() {
  const numberAt = index => Number.isInteger(index) ? `${view.frames.numbers[index] ?? ''}` : '';

  view.plot = new Dygraph($('plot'), view.frames.ms.map((time, index) => [index, time]), {
    labels: ['frame', 'ms'], color: LINE_COLOUR, includeZero: true, xRangePad: 8,
    gridLineColor: '#888', gridLineWidth: 0.15, axisLineColor: '#888',
    axes: {x: {axisLabelFormatter: numberAt, valueFormatter: index => `frame ${numberAt(index)}`}},
    underlayCallback: markHitches,
    clickCallback: event => showFrameNear(x => view.plot.toDataXCoord(x),
      view.plot.eventToDomCoords(event)[0]),
  });
}

// For a qprof that was built without dygraphs.
function plotPlainly() {
  const {clientWidth: width, clientHeight: height} = $('plot'), times = view.frames.ms;
  const canvas = element('canvas', {width, height}), context = canvas.getContext('2d');
  const top = 1.1 * times.reduce((a, b) => Math.max(a, b), 0), step = width / times.length;

  times.forEach((time, index) => {
    context.fillStyle = COLOURS[view.hitches.get(index)?.cause] ?? LINE_COLOUR;
    context.fillRect(index * step, height, Math.max(step, 1), -time / top * height);
  });
  context.fillStyle = LINE_COLOUR;
  context.fillText(ms(top), 0, 10);
  canvas.onclick = event => showFrameNear(x => x / step - 0.5, event.offsetX);
  $('plot').replaceChildren(canvas);
  $('zoom-hint').hidden = true;
}

// `columns` maps each heading to [class, function that gives the cell of a row].
function table(title, rows, columns) {
  if (!rows.length)
    return '';
  const cells = (tag, content) => element('tr', {}, ...Object.entries(columns).map(
    ([heading, [className, cell]]) => element(tag, {className}, content(heading, cell))));
  return element('section', {}, element('h2', {}, title), element('table', {},
    cells('th', heading => heading), ...rows.map(row => cells('td', (_, cell) => cell(row)))));
}

const timeColumn = key => ['narrow number', row => ms(row[key])];
const causeColumn = ['narrow', row => causeLabel(row.cause)];

function frameLinks(group) {
  const links = [...view.hitches]
    .filter(([, hitch]) => hitch.cause === group.cause && hitch.culprit === group.culprit)
    .slice(0, MOST_LINKS)
    .map(([index, hitch]) =>
      element('a', {href: '#frame', onclick: () => showFrame(index)}, `${hitch.frame}`));
  return element('span', {}, ...links, group.frames.length > links.length ? '...' : '');
}

function rankingTable(title, items) {
  const detail = items[0]?.count
    ? {times: ['narrow number', item => `${item.count}`], longest: timeColumn('longest_ms')}
    : {cause: causeColumn};
  return table(title, items.slice(0, 10), {
    total: timeColumn('total_ms'), ...detail,
    name: ['', item => item.name ?? ''], on: ['', placeOf],
  });
}

function listOf(names) {
  return names.slice(0, MOST_CULPRITS).join(', ') +
    (names.length > MOST_CULPRITS ? ` and ${names.length - MOST_CULPRITS} more` : '');
}

function showTables({
  frames, other_frames, next_steps, groups, slowdowns, gpu, critical, pipelines, labels, waits,
  counters,
}) {
  const times = [frames, {...frames.display, name: 'On the display'},
    {...frames.latency, name: 'From submit to display'}, ...other_frames].filter(row => row.count);

  $('tables').replaceChildren(
    table('Advice', next_steps, {
      lost: timeColumn('lost_ms'), to: ['', step => listOf(step.culprits)],
      player: ['', step => step.player ?? ''], developer: ['', step => step.developer ?? ''],
    }),
    table('Hitches, by culprit', groups, {
      extra: timeColumn('extra_ms'), hitches: ['narrow number', group => `${group.frames.length}`],
      cause: causeColumn, culprit: ['', group => group.culprit],
      every: ['narrow number', group => group.period_frames ? `${group.period_frames} frames`
        : group.period_ms ? ms(group.period_ms) : ''],
      frames: ['', frameLinks],
    }),
    table('Slowdowns', slowdowns, {
      cause: causeColumn, owner: ['narrow', slowdown => slowdown.owner],
      '': ['', slowdown => slowdown.text],
    }),
    table('Times', times, {
      '': ['', row => row.name], mean: timeColumn('mean_ms'), median: timeColumn('p50_ms'),
      p90: timeColumn('p90_ms'), p99: timeColumn('p99_ms'), worst: timeColumn('max_ms'),
    }),
    table('The mean frame', frames.count ? [frames] : [], {
      thread: ['', row => row.cpu_thread ?? ''],
      'CPU busy': timeColumn('cpu_busy_ms'), 'CPU wait': timeColumn('cpu_wait_ms'),
      'GPU busy': timeColumn('gpu_busy_ms'), 'GPU wait': timeColumn('gpu_wait_ms'),
    }),
    rankingTable('On the critical path', critical),
    table('Queues', gpu.queues, {
      name: ['', queue => queue.name], batches: ['narrow number', queue => `${queue.batches}`],
      busy: timeColumn('busy_ms'), longest: timeColumn('longest_ms'),
      'held by semaphores': timeColumn('held_ms'),
    }),
    rankingTable(`What the idle GPU waited for (${ms(gpu.idle_ms)})`, gpu.idle),
    rankingTable('Pipelines and shaders', pipelines),
    rankingTable('Labels', labels),
    rankingTable('Waits', waits),
    table('Counters', counters, {
      name: ['', counter => counter.name], unit: ['narrow', counter => counter.unit],
      least: ['narrow number', counter => `${counter.min}`],
      most: ['narrow number', counter => `${counter.max}`],
    }),
    table('What the capture lacks', data.report.lacks,
      {missing: ['', lack => lack.what], 'next time': ['', lack => lack.remedy]}));
}

function summary({frames, hitches, freeze}) {
  if (!frames.mean_ms)
    return freeze ? `It froze, with ${freeze.text}` : '';
  return `${frames.count} frames at ${(1000 / frames.mean_ms).toFixed(0)} fps; ` +
    `1% low ${frames.low_1_fps.toFixed(1)} fps, 0.1% low ${frames.low_01_fps.toFixed(1)} fps; ` +
    `${frames.uneven ? 'uneven' : 'even'} pacing; hitches: ${hitches.length}` +
    (freeze ? `. It froze, with ${freeze.text}` : '');
}

function showProcess(index) {
  const process = data.report.processes[index], frames = data.frames[index];
  const hitches = new Map(frames.hitches.map(([row, hitch]) => [row, process.hitches[hitch]]));

  view?.plot?.destroy();
  view = {process, frames, hitches};
  document.title = `qprof: ${process.name}`;
  $('verdict').textContent = `${process.name} (pid ${process.pid}): ${process.verdict.text}`;
  $('summary').textContent = summary(process);
  $('owners').textContent = process.owners.length
    ? `Time lost: ${process.owners.map(time => `${ms(time.lost_ms)} to ${time.text}`).join(', ')}`
    : '';
  $('devices').textContent = process.gpu.devices.join(' | ');
  $('legend').replaceChildren(
    ...[...new Set([...hitches.values()].map(hitch => hitch.cause))].map(causeLabel));
  $('frame').hidden = true;
  $('times').hidden = !process.frames.mean_ms;
  showTables(process);
  if (!$('times').hidden)
    (window.Dygraph ? plotWithDygraphs : plotPlainly)();
  if (hitches.size)
    showFrame([...hitches.keys()].reduce((a, b) => frames.ms[b] > frames.ms[a] ? b : a));
}

document.onkeydown = ({key}) => {
  const indices = [...view?.hitches.keys() ?? []];
  const next = key === 'ArrowRight' ? indices.find(index => index > view.selected)
    : key === 'ArrowLeft' ? indices.reverse().find(index => index < view.selected) : undefined;
  if (next !== undefined)
    showFrame(next);
};

$('setup').append(...data.report.setup.map(({text, advice}) =>
  element('p', {}, element('b', {}, `${text}.`), ` ${advice}`)));
if (data.report.processes.length > 1)
  $('processes').append(...data.report.processes.map(({name, pid}, index) =>
    element('button', {onclick: () => showProcess(index)}, `${name} (${pid})`)));
if (data.report.processes.length) {
  showProcess(0);
} else {
  $('verdict').textContent = 'No frames, GPU work or samples to explain';
  $('times').hidden = true;
}
