// One frame as lanes of threads and queues on a time axis, with its critical path across them.

const LANE_STATES = {
  running: 'running',
  runnable: 'waiting for a CPU',
  asleep: 'asleep in a call',
  call: 'in a call',
  batch: 'GPU work',
};
const NARROWEST_GAP = 0.003; // of the lanes' width

function laneBar(x, item, className, about) {
  const width = x(item.end) - x(item.begin),
    length = duration(item.end - item.begin);
  const bar = element(
    'div',
    {className: `bar ${className}`},
    width * $('panel').clientWidth > NARROWEST_TEXT_PX && item.name && `${item.name}, ${length}`,
  );

  return withTip(
    place(bar, x(item.begin), width),
    `${item.name && `${item.name}: `}${about}, ${length}`,
  );
}

// Work that keeps making short calls to another thread is one bar, which has room for its name.
function withoutSlivers(x, segments) {
  const bars = [];

  for (const segment of segments) {
    const before = bars.at(-1);
    if (
      before?.name === segment.name &&
      before.cause === segment.cause &&
      x(segment.begin) - x(before.end) < NARROWEST_GAP
    )
      before.end = segment.end;
    else bars.push({...segment});
  }
  return bars;
}

function laneRow(x, lane, segments, isNamesake) {
  const name = isNamesake && lane.tid ? `${lane.name} (${lane.tid})` : lane.name;
  const label = span(segments.length ? 'lane-name on-path' : 'lane-name', name);

  return element(
    'div',
    {className: 'lane'},
    withTip(label, lane.tid ? `thread ${lane.name} (${lane.tid})` : lane.name),
    element(
      'div',
      {className: 'track'},
      ...lane.spans.map(item => laneBar(x, item, `state ${item.state}`, LANE_STATES[item.state])),
      ...segments.map(item =>
        laneBar(
          x,
          item,
          `path ${item.cause} ${item.inferred ? 'inferred' : ''}`,
          `${item.cause} on the critical path${item.inferred ? ' (inferred)' : ''}`,
        ),
      ),
    ),
  );
}

// Stretched over the lanes, in each of which it is one unit tall.
function pathLine(x, {path, lanes}, length) {
  const svg = d3
    .create('svg')
    .attr('id', 'path-line')
    .attr('viewBox', `0 0 1 ${lanes.length}`)
    .attr('preserveAspectRatio', 'none');
  const points = path.flatMap(({begin, end, lane}) => [
    [x(begin), lane + 0.86],
    [x(end), lane + 0.86],
  ]);

  svg
    .append('path')
    .attr('class', 'edges')
    .attr('d', [0, length].map(ms => `M${x(ms)},0V${lanes.length}`).join(''));
  svg.append('path').attr('d', d3.line()(points));
  return svg.node();
}

function laneAxis(x) {
  const format = x.tickFormat(6, x.domain()[1] < 2000 ? '~f' : 'd');
  const label = ms => (x.domain()[1] < 2000 ? `${format(ms)} ms` : `${ms / 1000} s`);

  return element(
    'div',
    {className: 'lane'},
    span('lane-name'),
    element(
      'div',
      {id: 'lane-axis', className: 'track'},
      ...x.ticks(6).map(ms => place(span('', label(ms)), x(ms), 0)),
    ),
  );
}

function laneLegend({path, lanes, lanesLeftOut}) {
  const states = new Set(lanes.flatMap(lane => lane.spans.map(item => item.state)));

  return element(
    'div',
    {id: 'lane-legend', className: 'legend'},
    keyOf('line', 'critical path:'),
    ...[...new Set(path.map(segment => segment.cause))].map(cause => keyOf(cause)),
    path.some(segment => segment.inferred) && keyOf('unknown inferred', 'inferred'),
    states.size && span('dim', 'Off the path:'),
    ...[...states].map(state => keyOf(state, LANE_STATES[state])),
    lanesLeftOut && span('dim', `Not shown: ${countOf(lanesLeftOut, 'thread')} that ran less.`),
  );
}

function laneChart(closeup, length) {
  const {window, lanes, path} = closeup;
  const x = d3.scaleLinear().domain([window.begin, window.end]);
  const rows = lanes.map((lane, i) =>
    laneRow(
      x,
      lane,
      withoutSlivers(
        x,
        path.filter(segment => segment.lane === i),
      ),
      lanes.some(other => other !== lane && other.name === lane.name),
    ),
  );

  return element(
    'div',
    {},
    element('h3', {}, 'Threads and queues ', span('hint', 'from the frame’s start')),
    element('div', {id: 'lanes'}, ...rows, pathLine(x, closeup, length)),
    laneAxis(x),
    laneLegend(closeup),
  );
}
