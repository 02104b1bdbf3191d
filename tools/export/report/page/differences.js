// Works out how a range of frames differs from the rest of the play. It draws nothing.

// Buckets keep no branch under 1.5% of their time, so a smaller change could be of their making.
const LEAST_CHANGE = 0.02;
const LEAST_CAUSE = 0.005; // of a frame
const LEAST_COUNTER_CHANGE = 0.05; // of the counter's highest value

// The rows that overlap a span of time, and at least the nearest one.
function rowsIn({begins, ends, count}, begin, end) {
  const first = Math.min(d3.bisectRight(ends, begin), count - 1);
  return {first, last: Math.max(d3.bisectLeft(begins, end) - 1, first)};
}

// Grows a range to whole buckets, so that all its figures are of the same frames.
function wholeBuckets({buckets}, {first, last}) {
  const bucketOf = row => buckets[d3.bisector(bucket => bucket.last).left(buckets, row)];
  return {first: bucketOf(first).first, last: bucketOf(last).last};
}

// Loading screens are in the range if the user put them there, and never in the rest.
function sidesOf(view, {first, last}) {
  const isInside = row => row >= first && row <= last;
  return [isInside, row => !isInside(row) && !(view.flags[row] & ROW_LOADING)];
}

function timeStatistics(view, has) {
  const sorted = measure => view.times[measure]?.filter((ms, row) => ms >= 0 && has(row)).sort();
  const quantile = (times, share) => times?.[Math.ceil(share * times.length) - 1];
  const frames = sorted('frame');

  return {
    count: frames.length,
    mean: d3.mean(frames),
    median: quantile(frames, 0.5),
    p99: quantile(frames, 0.99),
    worst: frames.at(-1),
    display: quantile(sorted('display'), 0.99),
    latency: quantile(sorted('latency'), 0.5),
    hitches: view.hitches.filter(hitch => has(hitch.row)).length,
  };
}

// The call tree of the mean frame.
function meanTree(view, has) {
  const buckets = view.buckets.filter(bucket => has(bucket.first));
  const count = d3.sum(buckets, bucket => bucket.pathCount);

  return buckets.reduce((tree, bucket) => addCosts(tree, bucket.costs, 1 / count), emptyTree());
}

const change = ({inside, rest}) => inside - rest;
const largestFirst = (a, b) => Math.abs(change(b)) - Math.abs(change(a));
const childPairs = nodes =>
  [...new Set(nodes.flatMap(node => [...(node?.children.keys() ?? [])]))].map(name =>
    nodes.map(node => node?.children.get(name)),
  );

function causeChanges(trees) {
  const least = LEAST_CAUSE * Math.max(...trees.map(tree => tree.ms));
  const roots = trees.map(tree => [...tree.children.values()]);
  const total = (side, cause) => d3.sum(roots[side], node => (node.cause === cause ? node.ms : 0));

  return [...new Set(roots.flat().map(node => node.cause))]
    .map(cause => ({cause, inside: total(0, cause), rest: total(1, cause)}))
    .filter(row => Math.max(row.inside, row.rest) >= least)
    .sort(largestFirst);
}

// A change goes to the innermost function that holds it, so no time is listed twice.
function functionChanges(trees) {
  const least = LEAST_CHANGE * Math.max(...trees.map(tree => tree.ms)),
    rows = new Map();

  function visit(pair) {
    const node = pair[0] ?? pair[1],
      listed = {inside: 0, rest: 0};
    const whole = {inside: pair[0]?.ms ?? 0, rest: pair[1]?.ms ?? 0};

    for (const below of childPairs(pair).map(visit)) {
      listed.inside += below.inside;
      listed.rest += below.rest;
    }
    if (Math.abs(change(whole) - change(listed)) < least) return listed;

    const name = node.parent.parent ? node.name : null;
    const key = JSON.stringify([name, node.cause, node.on]);
    const row = rows.get(key) ?? {name, cause: node.cause, on: node.on, inside: 0, rest: 0};
    row.inside += whole.inside - listed.inside;
    row.rest += whole.rest - listed.rest;
    rows.set(key, row);
    return whole;
  }

  childPairs(trees).forEach(visit);
  return [...rows.values()].filter(row => Math.abs(change(row)) >= least).sort(largestFirst);
}

// For each of a counter's values, how many ms of it lie in the frames that `has`.
function slotWeights(view, count, has) {
  const {begin, end} = view.process.window,
    step = (end - begin) / count;
  const weights = new Float64Array(count);

  for (let row = 0; row < view.count; row++) {
    const from = view.begins[row] - begin,
      to = view.ends[row] - begin;
    for (let slot = Math.floor(from / step); has(row) && slot * step < to; slot++)
      weights[slot] += Math.min(to, (slot + 1) * step) - Math.max(from, slot * step);
  }
  return weights;
}

function counterChanges(view, sides) {
  const counters = view.process.plottedCounters;
  const weights = sides.map(has => slotWeights(view, counters[0]?.values.length ?? 0, has));
  const mean = (values, side) =>
    d3.sum(values, (value, i) => value * weights[side][i]) /
    d3.sum(values, (value, i) => (Number.isNaN(value) ? 0 : weights[side][i]));
  const size = row => Math.abs(change(row)) / d3.max(row.values, Math.abs);

  return counters
    .map(counter => ({...counter, inside: mean(counter.values, 0), rest: mean(counter.values, 1)}))
    .filter(row => size(row) >= LEAST_COUNTER_CHANGE)
    .sort((a, b) => size(b) - size(a));
}

function differences(view, range) {
  const sides = sidesOf(view, range),
    trees = sides.map(has => meanTree(view, has));
  const hasPaths = trees.every(tree => tree.ms > 0);

  return {
    times: sides.map(has => timeStatistics(view, has)),
    tree: trees[0],
    hasPaths,
    causes: hasPaths ? causeChanges(trees) : [],
    functions: hasPaths ? functionChanges(trees) : [],
    counters: counterChanges(view, sides),
  };
}
