// The panels for many frames: what differs in a range from the rest, and the mean frame.

const MOST_CHANGES = 8;

// `columns` come first. Each row has `inside` and `rest`, and may have its own `unit`.
function changeTable(id, title, rows, columns, otherwise) {
  const format = row => (row.unit === undefined ? duration : value => amount(value, row.unit));
  const changeCell = row =>
    Number.isFinite(change(row)) && element('b', {}, signed(change(row), format(row)));

  return element(
    'section',
    {id},
    element('h3', {}, title),
    !rows.length
      ? paragraph('dim', otherwise)
      : table(rows.slice(0, MOST_CHANGES), {
          ...columns,
          range: ['number', row => format(row)(row.inside)],
          rest: ['number', row => format(row)(row.rest)],
          change: ['number', changeCell],
        }),
  );
}

function timeRows([inside, rest]) {
  const names = {
    mean: 'mean',
    median: 'median',
    p99: 'p99',
    worst: 'worst',
    display: 'p99 on the display',
    latency: 'median latency',
  };

  return Object.entries(names)
    .filter(([key]) => inside[key] !== undefined)
    .map(([key, name]) => ({name, inside: inside[key], rest: rest[key]}));
}

function rangeSummary(view, {first, last}, [inside, rest]) {
  const hitches = worstFirst(view.hitches.filter(({row}) => row >= first && row <= last));
  const seconds = ms => (ms / 1000).toFixed(2);

  return element(
    'p',
    {id: 'story'},
    `${countOf(inside.count, 'frame')} from ${seconds(view.begins[first])} s to ` +
      `${seconds(view.ends[last])} s, against ${countOf(rest.count, 'other frame')} of play. `,
    ...(hitches.length
      ? [
          `Hitches: ${inside.hitches} against ${rest.hitches}, worst first: `,
          ...joined(hitches.slice(0, MOST_LINKS).map(frameLink), ', '),
        ]
      : ['It has no hitch.']),
  );
}

// It takes one other part: all before the range, or all after it, whichever has more frames.
function diffCommand(view, {first, last}) {
  const other = first > view.count - 1 - last ? [0, first - 1] : [last + 1, view.count - 1];
  if (other[1] <= other[0] || first === last || !data.is_one_input) return null;

  const [[option, usual], [same, range]] = [other, [first, last]].map(rows =>
    partOption(view, ...rows).split(' '),
  );
  return option === same && commandFor(view, 'diff', `${option} ${usual} --against ${range}`);
}

function rangePanel(view, range, zoomToRange) {
  const {times, tree, hasPaths, causes, functions, counters} = differences(view, range);
  const part = partOption(view, range.first, range.last);
  const noPaths = 'One side has no frames with a critical path.';
  const functionCell = ({name, cause, on}) =>
    span('', keyOf(cause, name ?? `${cause}, not named`), span('dim', ` on ${on}`));

  return [
    element(
      'div',
      {className: 'headline'},
      element(
        'h2',
        {id: 'panel-title'},
        `Frames ${view.numbers[range.first]} to ${view.numbers[range.last]} against the rest`,
      ),
      button('Zoom to range', zoomToRange),
      link(addressOf(view), 'Clear'),
    ),
    rangeSummary(view, range, times),
    element(
      'div',
      {className: 'changes'},
      changeTable(
        'time-changes',
        'Frame times',
        timeRows(times),
        {'': textColumn('name')},
        'No frame of the range has a length.',
      ),
      changeTable(
        'cause-changes',
        'Causes, per frame',
        causes,
        {'': ['wide', row => keyOf(row.cause)]},
        noPaths,
      ),
      changeTable(
        'function-changes',
        'Functions on the path, per frame',
        functions,
        {'': ['wide', functionCell]},
        hasPaths ? 'None differs by 2% of a frame.' : noPaths,
      ),
      changeTable(
        'counter-changes',
        'Counters',
        counters,
        {'': textColumn('name')},
        view.process.plottedCounters.length ? 'None differs much.' : 'The capture has none.',
      ),
    ),
    tree.ms > 0 &&
      flameGraph(
        'Flame graph of the range’s mean frame',
        tree,
        functions.find(row => change(row) > 0)?.name,
      ),
    commandList({
      'In a terminal': commandFor(view, 'report', part),
      'As a diff': diffCommand(view, range),
      'In Perfetto': commandFor(view, 'open', part),
    }),
  ];
}

// What is shown when no frame is.
function meanPanel(view) {
  const tree = meanTree(view, row => !(view.flags[row] & ROW_LOADING));
  const limit = view.process.findings.find(finding => finding.kind === 'limit');

  return tree.ms > 0
    ? [
        element('h2', {id: 'panel-title'}, `The mean frame: ${duration(tree.ms)}`),
        flameGraph('Flame graph of its critical path', tree, limit?.culprit),
      ]
    : [];
}
