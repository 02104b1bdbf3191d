// The plots that lie above each other on the time axis. A strip has a `node`, `draw(x)` for a scale
// from ms to pixels, and `describe(ms)` for the tip.

const STRIP_TITLES = {
  frame: 'Frame time',
  display: 'On the display',
  latency: 'From submit to display',
};
const DOT_PX = 4.5;
const STRIP_TOP_PX = 23; // for its title
const LEAST_LOG_RATIO = 8;
const LEAST_MEAN_PERCENT = 2;

function makeStrip(title, height, paint) {
  const canvas = element('canvas'),
    axis = d3.create('svg').attr('class', 'axis y-axis');
  const node = element(
    'div',
    {className: 'strip'},
    canvas,
    axis.node(),
    span('strip-title', title),
  );

  node.style.height = `${height}px`;
  return {
    node,
    draw(x) {
      const context = canvas.getContext('2d');

      canvas.width = node.clientWidth * devicePixelRatio;
      canvas.height = height * devicePixelRatio;
      context.scale(devicePixelRatio, devicePixelRatio);
      axis.call(paint(context, x, [height - DOT_PX, STRIP_TOP_PX]).tickSize(-node.clientWidth));
    },
  };
}

// A freeze would flatten all else, so a wide spread gets a logarithmic scale.
function timeAxis(times, usual, range) {
  const [least = 0, most = 1] = d3.extent(times),
    count = (range[0] - range[1]) / 30;
  const floor = Math.max(least, usual / 4);
  const label = ms => (ms < 1000 ? `${ms} ms` : `${ms / 1000} s`);

  if (!(most > LEAST_LOG_RATIO * floor && floor > 0))
    return d3
      .axisLeft(d3.scaleLinear().domain([0, most]).range(range))
      .ticks(count)
      .tickFormat(label);

  const y = d3
    .scaleLog()
    .domain([0.8 * floor, most])
    .range(range);
  const leads = [/^[125]/, /^[13]/, /^1/].map(digits =>
    y
      .ticks(100)
      .map(ms => Number(ms.toPrecision(1)))
      .filter(ms => digits.test(ms.toExponential())),
  );
  return d3
    .axisLeft(y)
    .tickValues(leads.find(ticks => ticks.length <= count + 1.5) ?? leads[2])
    .tickFormat(label);
}

// Each frame is a step as wide as it lasted. Those within one pixel become their least and most.
function stepsOf(x, {begins, ends}, times, {first, last}) {
  const [begin, end] = x.domain(),
    width = x.range()[1],
    steps = [];
  const pixelOf = ms => Math.round(width * Math.max(0, Math.min((ms - begin) / (end - begin), 1)));

  for (let row = first; row <= last; row++) {
    const left = pixelOf(begins[row]),
      right = pixelOf(ends[row]);
    const ms = times[row],
      before = steps.at(-1);

    if (Number.isNaN(ms)) continue;
    if (before?.right >= Math.max(right, left + 1)) {
      before.least = Math.min(before.least, ms);
      before.most = Math.max(before.most, ms);
    } else {
      steps.push({
        left: Math.max(left, before?.right ?? 0),
        right: Math.max(right, left + 1),
        least: ms,
        most: ms,
      });
    }
  }
  return steps;
}

function paintSteps(context, y, steps) {
  const floor = y.range()[0] + DOT_PX;

  context.fillStyle = context.strokeStyle = colourOf('plot');
  context.globalAlpha = 0.15;
  for (const {left, right, most} of steps)
    context.fillRect(left, y(most), right - left, floor - y(most));
  context.globalAlpha = 1;
  context.lineJoin = 'bevel';
  context.beginPath();
  steps.forEach(({left, right, least, most}, i) => {
    context[steps[i - 1]?.right === left ? 'lineTo' : 'moveTo'](left + 0.5, y(least));
    context.lineTo(left + 0.5, y(most));
    context.lineTo(right + 0.5, y(most));
  });
  context.stroke();
}

function paintDots(context, dots) {
  context.strokeStyle = colourOf('text');
  for (const {hitch, left, top} of dots) {
    context.fillStyle = colourOf(hitch.cause);
    context.beginPath();
    context.arc(left, top, DOT_PX, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}

// Its `dots` are the hitches in sight, the worst last and so on top.
function frameStrip(view, measure) {
  const times = view.times[measure],
    usual = d3.median(times);
  const hitches = worstFirst(view.hitches.filter(hitch => hitch.measure === measure)).reverse();
  const strip = makeStrip(
    STRIP_TITLES[measure],
    measure === 'frame' ? 190 : 84,
    (context, x, range) => {
      const rows = rowsIn(view, ...x.domain()),
        clamped = x.copy().clamp(true);
      const inSight = times.subarray(rows.first, rows.last + 1);
      const inPlay = inSight.filter(
        (ms, i) => ms > 0 && !(view.flags[rows.first + i] & ROW_LOADING),
      );
      const axis = timeAxis(inPlay.length ? inPlay : inSight, usual, range),
        y = axis.scale().clamp(true);

      strip.dots = hitches
        .filter(({row}) => row >= rows.first && row <= rows.last)
        .map(hitch => ({
          hitch,
          left: (clamped(view.begins[hitch.row]) + clamped(view.ends[hitch.row])) / 2,
          top: y(times[hitch.row]),
        }));
      paintSteps(context, y, stepsOf(x, view, times, rows));
      paintDots(context, strip.dots);
      return axis;
    },
  );

  strip.times = times;
  return strip;
}

const slotScale = ({window}, {values}) =>
  d3.scaleLinear().domain([0, values.length]).range([window.begin, window.end]);

function counterStrip(process, counter) {
  const {name, unit, values} = counter,
    time = slotScale(process, counter);
  const strip = makeStrip(unit ? `${name} (${unit})` : name, 58, (context, x, range) => {
    const y = d3
      .scaleLinear()
      .domain(d3.extent([0, ...values]))
      .range(range);
    const area = d3
      .area()
      .context(context)
      .curve(d3.curveStepAfter)
      .defined(Number.isFinite)
      .x((_, slot) => x(time(slot)))
      .y0(y(0))
      .y1(y);

    context.fillStyle = colourOf('counter');
    context.beginPath();
    area([...values, values.at(-1)]);
    context.fill();
    return d3
      .axisLeft(y)
      .tickValues(y.domain())
      .tickFormat(value => d3.format(Math.abs(value) < 1 ? '.2~r' : '.3~s')(value));
  });

  strip.describe = ms => {
    const value = values[Math.floor(time.invert(ms))];
    return `${name}: ${Number.isFinite(value) ? amount(value, unit) : 'unknown'}`;
  };
  return strip;
}

// How closely a counter follows the frame time, from 0 to 1.
function likeness(view, counter) {
  const time = slotScale(view.process, counter);
  const pairs = counter.values
    .map((value, slot) => {
      const {first, last} = rowsIn(view, time(slot), time(slot + 1));
      return [value, Math.log(d3.mean(view.times.frame.subarray(first, last + 1)))];
    })
    .filter(pair => pair.every(Number.isFinite));
  const [means, deviations] = [d3.mean, d3.deviation].map(of =>
    [0, 1].map(i => of(pairs, pair => pair[i])),
  );

  return (
    Math.abs(
      d3.mean(pairs, ([a, b]) => (a - means[0]) * (b - means[1])) / (deviations[0] * deviations[1]),
    ) || 0
  );
}

// Those that vary. First come the programs that the findings blame, then the machine's counters
// that are more than a blip, then the rest. Likeness decides among those.
function rankedCounters(view) {
  const blamed = rankedFindings(view.process)
    .slice(0, MOST_FINDINGS)
    .map(({culprit}) => ` of ${culprit}`);
  const rank = ({name, unit, values, isMachine}) =>
    blamed.some(end => name.endsWith(end))
      ? 3
      : unit === '%' && d3.mean(values) < LEAST_MEAN_PERCENT
        ? 0
        : isMachine
          ? 2
          : 1;

  return view.process.plottedCounters
    .filter(({values}) => d3.min(values) < d3.max(values))
    .map(counter => ({...counter, score: rank(counter) + likeness(view, counter)}))
    .sort((a, b) => b.score - a.score);
}
