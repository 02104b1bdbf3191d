// The rest of the report, below the plots.

const MOST_LINKS = 8;
const MOST_RANKED = 10;

const timeColumn = key => ['number', row => duration(row[key] ?? NaN)];
const countColumn = key => ['number', row => row[key].toLocaleString('en')];
const textColumn = key => ['wide', row => row[key]];
const causeColumn = ['', row => keyOf(row.cause)];
const placeColumn = ['place', row => row.queue ?? row.thread];

function section(title, content, properties = {}) {
  return element('details', properties, element('summary', {}, title), content);
}

const tableSection = (title, rows, columns, properties) =>
  rows.length && section(title, table(rows, columns), properties);

function rankingSection(title, items, properties) {
  const detail = items[0]?.count
    ? {times: countColumn('count'), longest: timeColumn('longest_ms')}
    : {cause: causeColumn};

  return tableSection(
    title,
    items.slice(0, MOST_RANKED),
    {
      name: ['wide', item => item.name ?? span('dim', 'not named')],
      total: timeColumn('total_ms'),
      ...detail,
      on: placeColumn,
    },
    properties,
  );
}

function groupSection({groups, views}) {
  const rows = groups.map(group => ({...group, hitches: []}));
  const links = ({hitches}) =>
    span(
      '',
      ...joined(hitches.slice(0, MOST_LINKS).map(frameLink), ' '),
      hitches.length > MOST_LINKS && ' …',
    );

  for (const hitch of worstFirst(views.flatMap(view => view.hitches)))
    rows[hitch.group].hitches.push(hitch);
  return tableSection(
    'All hitches, by culprit',
    rows,
    {
      'culprit': textColumn('culprit'),
      'cause': causeColumn,
      'hitches': ['number', row => `${row.hitches.length}`],
      'lost': timeColumn('extra_ms'),
      'worst': ['number', row => duration(row.hitches[0].ms)],
      'frames, worst first': ['place', links],
    },
    {id: 'hitches', open: rows.length <= MOST_RANKED},
  );
}

function loadSection({startup: {launch, loading}, views}) {
  const rows = [launch, ...loading]
    .filter(Boolean)
    .flatMap(load => load.owners.map((part, i) => ({...part, load: i ? null : load})));
  const title = ({load}) =>
    load && (load === launch ? load.title : stretchLink(views[0], load, load.title));
  const most = part =>
    part.critical
      .slice(0, 3)
      .map(item => `${item.name ?? item.cause} (${duration(item.total_ms)})`)
      .join(', ');

  return tableSection('Start-up and loading', rows, {
    'when': ['place', title],
    'whose': ['', part => part.text],
    'time': timeColumn('total_ms'),
    'most in': ['wide', most],
  });
}

function timeSection({frames, other_frames}) {
  const rows = [
    frames,
    {...frames.display, name: 'On the display'},
    {...frames.latency, name: 'From submit to display'},
    ...other_frames,
  ].filter(row => row.count);

  return tableSection(
    'Frame times',
    rows,
    {
      '': textColumn('name'),
      'mean': timeColumn('mean_ms'),
      'median': timeColumn('p50_ms'),
      'p90': timeColumn('p90_ms'),
      'p99': timeColumn('p99_ms'),
      'worst': timeColumn('max_ms'),
      '1% low': ['number', row => row.low_1_fps && `${row.low_1_fps.toFixed(1)} fps`],
    },
    {open: true},
  );
}

// The rows that the verdict and the findings have not told already.
function untoldRows(process) {
  const findings = rankedFindings(process);
  const caveats = [...verdictCaveats, ...findings.flatMap(finding => finding.caveats)];

  return {
    gains: process.gains.filter(
      ({culprit}) => !findings.some(finding => finding.gain && finding.culprit === culprit),
    ),
    slowdowns: process.slowdowns.filter(row => !findings.some(({slowdown}) => slowdown === row)),
    lacks: data.report.lacks.filter(lack => !caveats.some(({what}) => what === lack.what)),
  };
}

function showTables(process) {
  const {freeze, frames, gpu, views} = process;
  const {gains, slowdowns, lacks} = untoldRows(process);
  const more = findingItems(process, MOST_FINDINGS);
  const moreList = element('ol', {className: 'findings'}, ...more);

  moreList.style.counterReset = `finding ${MOST_FINDINGS}`;
  $('tables').replaceChildren(
    ...[
      freeze &&
        section(
          'The freeze',
          element(
            'div',
            {},
            paragraph('', `It froze, with ${freeze.text}.`),
            rankingSection('', freeze.critical)?.lastChild,
          ),
          {id: 'freeze', open: true},
        ),
      more.length && section(countOf(more.length, 'more finding'), moreList),
      groupSection(process),
      tableSection(
        'More slowdowns',
        slowdowns,
        {
          '': ['wide', row => stretchLink(views[0], row, row.text)],
          'cause': causeColumn,
        },
        {open: true},
      ),
      loadSection(process),
      timeSection(process),
      rankingSection(
        frames.count || gpu.queues.length ? 'On the critical path' : 'Hottest functions',
        process.critical,
        {open: true},
      ),
      tableSection(
        'What mending it would gain',
        gains,
        {'': ['wide', gain => `${capitalised(gain.text)}.`]},
        {open: true},
      ),
      tableSection('Time lost, by owner', process.owners, {
        whose: textColumn('text'),
        lost: timeColumn('lost_ms'),
      }),
      tableSection('Busy and waiting, in the mean frame', frames.mean_ms ? [frames] : [], {
        'thread': textColumn('cpu_thread'),
        'CPU busy': timeColumn('cpu_busy_ms'),
        'CPU wait': timeColumn('cpu_wait_ms'),
        'GPU busy': timeColumn('gpu_busy_ms'),
        'GPU wait': timeColumn('gpu_wait_ms'),
      }),
      tableSection('Queues', gpu.queues, {
        'name': textColumn('name'),
        'batches': countColumn('batches'),
        'busy': timeColumn('busy_ms'),
        'longest': timeColumn('longest_ms'),
        'held by semaphores': timeColumn('held_ms'),
      }),
      rankingSection(`What the idle GPU waited for (${duration(gpu.idle_ms)})`, gpu.idle),
      rankingSection('Pipelines and shaders', process.pipelines),
      rankingSection('Labels', process.labels),
      rankingSection('Waits', process.waits),
      tableSection(
        'ITT tasks',
        process.tasks.slice(0, MOST_RANKED),
        {
          name: textColumn('name'),
          total: timeColumn('total_ms'),
          self: timeColumn('self_ms'),
          times: countColumn('count'),
        },
        {id: 'tasks', open: !frames.count},
      ),
      tableSection('What the capture lacks', lacks, {
        'missing': ['place', lack => lack.what],
        'next time': textColumn('remedy'),
      }),
    ].filter(Boolean),
  );
}
