// The panel for one frame.

const FRAMES_AROUND = 100;
const MEASURE_WORDS = {frame: '', display: ' on the display', latency: ' from submit to display'};

function frameTitle(view, row, usual) {
  const hitch = view.hitchAt.get(row),
    ms = hitch?.ms ?? view.times.frame[row];
  const usualMs = hitch?.usual ?? usual;

  if (Number.isNaN(ms)) return `Frame ${view.numbers[row]} has no length`;
  return (
    `Frame ${view.numbers[row]}: ${duration(ms)}${MEASURE_WORDS[hitch?.measure ?? 'frame']}` +
    (usualMs ? ` (usual ${duration(usualMs)})` : '')
  );
}

function whyNoCloseup(flags) {
  if (flags & ROW_UNTIMED) return 'The capture holds no present before it.';
  if (flags & ROW_WITHOUT_PATH && !data.is_excerpt) return 'The capture kept only its length.';
  return (
    'To stay small, this page has the lanes of only the slowest frames. ' +
    'The second command makes a page that opens on this one.'
  );
}

// --frame takes a number that only one frame of the main window has.
function frameCommands(view, row, hasCloseup) {
  const number = view.numbers[row];
  const part = partOption(
    view,
    Math.max(row - FRAMES_AROUND, 0),
    Math.min(row + FRAMES_AROUND, view.count - 1),
  );
  const isPlain = !view.number && view.numbers.indexOf(number) === view.numbers.lastIndexOf(number);
  const frame = `${isPlain && !data.is_excerpt ? '' : `${part} `}--frame ${number}`;

  return commandList({
    'In a terminal': commandFor(view, 'report', frame),
    'As a page': !hasCloseup && commandFor(view, 'report', `${frame} --html frame-${number}.html`),
    'In Perfetto': commandFor(view, 'open', `${part} --frame ${number}`),
  });
}

function framePanel(view, row) {
  const hitch = view.hitchAt.get(row),
    flags = view.flags[row];
  const closeup = view.closeups.has(row) && unpackCloseup(view.closeups.get(row));
  const kind = flags & ROW_LOADING ? 'It is part of a loading screen.' : 'It is no hitch.';

  return [
    element(
      'div',
      {className: 'headline'},
      element('h2', {id: 'panel-title'}, frameTitle(view, row, closeup?.usual)),
      hitch && blameTags(hitch),
      span('dim', `at ${(view.begins[row] / 1000).toFixed(2)} s`),
    ),
    element('p', {id: 'story'}, hitch ? `${hitch.text}.` : kind),
    ...(hitch ? adviceLines(hitch) : []),
    !closeup && paragraph('caveat', whyNoCloseup(flags)),
    closeup && hasPlots && laneChart(closeup, view.ends[row] - view.begins[row]),
    closeup?.tree?.ms > 0 &&
      hasPlots &&
      flameGraph('Flame graph of the path', closeup.tree, hitch?.culprit),
    frameCommands(view, row, closeup),
  ];
}
