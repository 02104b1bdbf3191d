// Unpacks what html_data.c wrote. From here on, all times are in ms from the capture's start.

const data = JSON.parse($('data').textContent);
const MEASURES = ['frame', 'display', 'latency'];
const ROW_UNTIMED = 1,
  ROW_LOADING = 2,
  ROW_WITHOUT_PATH = 4;

const nameOf = number => data.names[number];
const spanOf = (begin, length) => ({begin: begin / 1000, end: (begin + length) / 1000});

// Cuts a flat array into records of as many values as `make` has parameters.
function records(flat, make) {
  return Array.from({length: flat.length / make.length}, (_, i) =>
    make(...flat.slice(i * make.length, (i + 1) * make.length)),
  );
}

function functionsOf(stack) {
  const names = [];
  for (; stack; stack = data.stacks[2 * stack - 2]) names.push(nameOf(data.stacks[2 * stack - 1]));
  return names.reverse();
}

// Adds packed costs to a call tree. The root's children are a cause on a thread or a queue.
function addCosts(root, costs, factor = 1) {
  records(costs, (causeName, placeName, stack, time) => {
    const cause = nameOf(causeName),
      on = nameOf(placeName),
      ms = (factor * time) / 1000;
    let node = root;

    root.ms += ms;
    for (const name of [`${cause} on ${on}`, ...functionsOf(stack)]) {
      if (!node.children.has(name))
        node.children.set(name, {name, cause, on, ms: 0, parent: node, children: new Map()});
      node = node.children.get(name);
      node.ms += ms;
    }
  });
  return root;
}

const emptyTree = () => ({name: 'all', cause: 'unknown', ms: 0, children: new Map()});

function unpackRows({runs, lengths, display, latency}) {
  const count = lengths.length,
    column = () => new Float64Array(count);
  const rows = {count, numbers: column(), begins: column(), ends: column(), flags: column()};
  const measure = times => (times.length ? Float64Array.from(times, us => us / 1000 || NaN) : null);

  for (let row = 0, run = 0, number, us, flags; row < count; row++) {
    if (runs[run] === row) {
      [number, us, flags] = runs.slice(run + 1, run + 4);
      run += 4;
    }
    rows.numbers[row] = number++;
    rows.begins[row] = us / 1000;
    rows.ends[row] = (us += lengths[row]) / 1000;
    rows.flags[row] = flags;
  }
  rows.times = {
    frame: Float64Array.from(lengths, (us, row) =>
      rows.flags[row] & ROW_UNTIMED ? NaN : us / 1000,
    ),
    display: measure(display),
    latency: measure(latency),
  };
  return rows;
}

function unpackHitches(view, flat) {
  return records(
    flat,
    (
      row,
      group,
      measure,
      ms,
      usual,
      isFreeze,
      cause,
      culprit,
      text,
      owner,
      confidence,
      player,
      developer,
      unnamedModule,
      unnamedRemedy,
    ) => ({
      view,
      row,
      group,
      ms,
      usual,
      isFreeze,
      measure: MEASURES[measure],
      cause: nameOf(cause),
      culprit: nameOf(culprit),
      text: nameOf(text),
      owner_text: nameOf(owner),
      confidence_text: nameOf(confidence),
      player: nameOf(player),
      developer: nameOf(developer),
      caveats: unnamedModule
        ? [{what: `${nameOf(unnamedModule)} has no symbols`, remedy: nameOf(unnamedRemedy)}]
        : [],
    }),
  ).sort((a, b) => a.row - b.row);
}

function unpackBuckets(flat) {
  let end = 0;
  return records(flat, (rowCount, pathCount, costs) => ({
    first: end,
    last: (end += rowCount) - 1,
    pathCount,
    costs,
  }));
}

// Its times are from the frame's beginning.
function unpackCloseup({usual_ms, window, lanes, left_out, path, costs}) {
  return {
    usual: usual_ms,
    window: spanOf(...window),
    lanesLeftOut: left_out,
    tree: addCosts(emptyTree(), costs),
    lanes: lanes.map(([name, tid, ...spans]) => ({
      name: nameOf(name),
      tid,
      spans: records(spans, (begin, length, state, what) => ({
        ...spanOf(begin, length),
        state: nameOf(state),
        name: nameOf(what),
      })),
    })),
    path: records(path, (begin, length, lane, cause, activity, inferred) => ({
      ...spanOf(begin, length),
      lane,
      cause: nameOf(cause),
      name: nameOf(activity),
      inferred,
    })),
  };
}

// A total's growth is shown as a rate, and one of time as a share of the time.
function unpackCounter({name, of, unit, is_rate, is_machine, values}, _, all) {
  const [factor, shownUnit] =
    is_rate && unit === 'ns'
      ? [1e-7, '%']
      : unit === 'bytes'
        ? [2 ** -20, is_rate ? 'MiB/s' : 'MiB']
        : [1, is_rate ? `${unit}/s` : unit];
  const hasNamesake = all.filter(other => other.name === name).length > 1;

  return {
    name: hasNamesake && of ? `${name} (${of})` : name,
    unit: shownUnit,
    isMachine: is_machine,
    values: values.map(value => (value === null ? NaN : value * factor)),
  };
}

// A view is one series of frames: a window, or an ITT domain. A process with none has an empty one.
function unpackProcess(packed, index) {
  const process = {...data.report.processes[index], summary: packed.summary};
  const none = {
    runs: [],
    lengths: [],
    display: [],
    latency: [],
    hitches: [],
    buckets: [],
    closeups: [],
  };
  const frames = flat => records(flat, (series, row) => ({view: process.views[series], row}));

  process.window = packed.window.length ? spanOf(...packed.window) : null;
  process.frozen = packed.freeze.length ? spanOf(...packed.freeze) : null;
  process.plottedCounters = packed.counters.map(unpackCounter);
  process.views = (packed.series.length ? packed.series : [none]).map((series, number) => {
    const view = {process, number, name: series.name, ...unpackRows(series)};
    view.hitches = unpackHitches(view, series.hitches);
    view.hitchAt = new Map(view.hitches.map(hitch => [hitch.row, hitch]));
    view.buckets = unpackBuckets(series.buckets);
    view.closeups = new Map(series.closeups.map(closeup => [closeup.row, closeup]));
    return view;
  });
  process.opening = frames(packed.opening)[0];
  process.findings = process.findings.map((finding, i) => {
    const {is_ranked, gain, places, slowdown} = packed.findings[i];
    return {
      ...finding,
      process,
      is_ranked,
      gain,
      places: frames(places),
      slowdown: process.slowdowns[slowdown],
    };
  });
  return process;
}

const processes = data.processes.map(unpackProcess);
const views = processes.flatMap(process => process.views);
const worstFirst = hitches => [...hitches].sort((a, b) => b.ms - b.usual - (a.ms - a.usual));
