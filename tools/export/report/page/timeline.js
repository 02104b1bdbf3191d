// Holds the strips on one time axis, and turns clicks, touches and drags on them into addresses.

const COUNTERS_AT_FIRST = 3;
const DOT_REACH_PX = {mouse: 12, pen: 16, touch: 24};
const SPIKE_REACH_PX = 3;
const LEAST_DRAG_PX = 8;
const SHORTEST_VIEW_MS = 10;
const LABEL_PX = 110;

class Timeline {
  // `go` takes an address.
  constructor(view, go) {
    const {begin, end} = view.process.window;

    Object.assign(this, {view, go, shown: {}, plot: d3.select($('plot'))});
    this.whole = d3.scaleLinear().domain([begin, end]);
    this.frameStrips = MEASURES.filter(measure => view.times[measure]).map(measure =>
      frameStrip(view, measure),
    );
    this.counters = rankedCounters(view).map((counter, i) => ({
      name: counter.name,
      strip: counterStrip(view.process, counter),
      box: element('input', {
        type: 'checkbox',
        checked: i < COUNTERS_AT_FIRST,
        onchange: () => this.layOut(),
      }),
    }));
    this.zoom = d3
      .zoom()
      .scaleExtent([1, Math.max((end - begin) / SHORTEST_VIEW_MS, 1)])
      .touchable(true)
      .filter(() => Timeline.isZoomGesture(d3.event))
      .on('zoom', () => this.draw());
    this.plot
      .call(this.zoom)
      .style('touch-action', null)
      .property('__zoom', d3.zoomIdentity)
      .on('dblclick.zoom', () => this.zoomTo(this.whole.domain()));
    this.followPointer();
    this.showLegend();
    this.layOut();
  }

  // The plain wheel and one finger are left to scroll the page, and a plain drag to choose a range.
  static isZoomGesture({type, ctrlKey, shiftKey, touches}) {
    return type === 'wheel' ? ctrlKey : touches ? touches.length > 1 : shiftKey;
  }

  showLegend() {
    const causes = new Set(this.view.hitches.map(hitch => hitch.cause)),
      picker = $('counter-picker');

    $('legend').replaceChildren(
      ...(causes.size ? [span('dim', 'Hitches:')] : []),
      ...[...causes].map(cause => keyOf(cause)),
      ...[...new Set(this.bands().map(band => band.kind))].map(kind => keyOf(kind)),
    );
    picker.hidden = !this.counters.length;
    picker.firstChild.textContent = `Choose counters (${this.counters.length})`;
    picker.lastChild.replaceChildren(
      ...this.counters.map(({name, box}) => element('label', {}, box, name)),
    );
  }

  // Also for a new size of the window, which keeps the time that is in sight. A scale of no width
  // would forget that.
  layOut() {
    const width = Math.max($('plot').clientWidth, 1),
      inSight = (this.x ?? this.whole).domain();

    this.strips = [
      ...this.frameStrips,
      ...this.counters.filter(({box}) => box.checked).map(({strip}) => strip),
    ];
    $('strips').replaceChildren(...this.strips.map(strip => strip.node));
    this.whole.range([0, width]);
    this.zoom
      .extent([
        [0, 0],
        [width, 1],
      ])
      .translateExtent([
        [0, 0],
        [width, 1],
      ]);
    this.zoomTo(inSight);
  }

  zoomTo([begin, end]) {
    const [first, last] = this.whole.domain(),
      width = this.whole.range()[1];
    const scale = Math.max(1, Math.min((last - first) / (end - begin), this.zoom.scaleExtent()[1]));
    const left = width / 2 - scale * this.whole((begin + end) / 2);

    this.plot.call(
      this.zoom.transform,
      d3.zoomIdentity.translate(Math.min(0, Math.max(left, width * (1 - scale))), 0).scale(scale),
    );
  }

  zoomToRows({first, last}) {
    const begin = this.view.begins[first],
      end = this.view.ends[last],
      margin = (end - begin) / 20;
    this.zoomTo([begin - margin, end + margin]);
  }

  // Towards what is open, if that is in sight.
  zoomBy(factor) {
    const [begin, end] = this.x.domain(),
      open = d3.mean(this.shownSpan() ?? []);
    const fixed = open >= begin && open <= end ? open : (begin + end) / 2;
    this.zoomTo([begin, end].map(ms => fixed + (ms - fixed) / factor));
  }

  shownSpan() {
    const {row, range: {first = row, last = row} = {}} = this.shown;
    return first === undefined ? null : [this.view.begins[first], this.view.ends[last]];
  }

  // `shown` has a `row`, a `range` or neither. The plot moves if that is out of sight.
  show(shown) {
    this.shown = shown;

    const [begin, end] = this.x.domain(),
      open = this.shownSpan();
    if (open && (open[1] < begin || open[0] > end))
      this.zoomTo([-1, 1].map(side => d3.mean(open) + (side * (end - begin)) / 2));
    this.drawMarks();
  }

  draw() {
    const x = (this.x = d3.zoomTransform($('plot')).rescaleX(this.whole));
    const seconds = x.copy().domain(x.domain().map(ms => ms / 1000)),
      count = x.range()[1] / 90;

    for (const strip of this.strips) strip.draw(x);
    d3.select($('time-axis')).call(
      d3
        .axisBottom(seconds)
        .ticks(count)
        .tickSizeOuter(0)
        .tickFormat(tick => `${seconds.tickFormat(count)(tick)} s`),
    );
    this.drawMarks();
  }

  // The most important first, since a label gives way to those before it.
  bands() {
    const {view} = this,
      {frozen, startup, slowdowns} = view.process;
    const stretch =
      (kind, label) =>
      ({first_frame, last_frame}) => ({
        kind,
        label,
        begin: view.begins[view.numbers.indexOf(first_frame)],
        end: view.ends[view.numbers.indexOf(last_frame)],
      });
    const freeze = (span, ms) => ({...span, kind: 'freeze', label: `froze for ${duration(ms)}`});

    return [
      ...(frozen ? [freeze(frozen, frozen.end - frozen.begin)] : []),
      ...worstFirst(view.hitches.filter(hitch => hitch.isFreeze)).map(({row, ms}) =>
        freeze({begin: view.begins[row], end: view.ends[row]}, ms),
      ),
      ...(view.number
        ? []
        : [
            ...startup.loading.map(stretch('loading', 'loading')),
            ...slowdowns.map(stretch('slowdown')),
          ]),
    ];
  }

  drawMarks(dragged = null) {
    const x = this.x.copy().clamp(true),
      width = x.range()[1],
      open = dragged ?? this.shownSpan();
    const bands = open
      ? [...this.bands(), {kind: 'open', begin: open[0], end: open[1]}]
      : this.bands();
    const labelled = [],
      marks = [];

    for (const {kind, label, begin, end} of bands) {
      const middle = (x(begin) + x(end)) / 2;
      const labelLeft = Math.max(0, Math.min(middle - LABEL_PX / 2, width - LABEL_PX));
      if (!(end >= x.domain()[0] && begin <= x.domain()[1])) continue;

      marks.push(place(span(`band ${kind}`), x(begin) / width, (x(end) - x(begin)) / width));
      if (label && labelled.every(left => Math.abs(left - labelLeft) >= LABEL_PX)) {
        labelled.push(labelLeft);
        marks.push(
          place(span(`band-label ${kind}`, span('', label)), labelLeft / width, LABEL_PX / width),
        );
      }
    }
    $('marks').replaceChildren(...marks);
  }

  pixelOf(event) {
    return event.clientX - $('plot').getBoundingClientRect().left;
  }

  // The nearest dot within reach wins. Else, since a spike can be thinner than a pixel, the worst
  // hitch that lies that close in time. Else the frame under the pointer.
  rowAt(event) {
    const left = this.pixelOf(event),
      reach = DOT_REACH_PX[event.pointerType] ?? DOT_REACH_PX.mouse;
    const dots = this.frameStrips
      .flatMap(strip => {
        const top = event.clientY - strip.node.getBoundingClientRect().top;
        return strip.dots.map(dot => ({
          ...dot,
          distance: Math.hypot(dot.left - left, dot.top - top),
        }));
      })
      .reverse();
    const nearest = dots
      .filter(dot => dot.distance <= reach)
      .sort((a, b) => a.distance - b.distance);
    const dot = nearest[0] ?? dots.find(other => Math.abs(other.left - left) <= SPIKE_REACH_PX);

    return dot?.hitch.row ?? rowsIn(this.view, this.x.invert(left), 0).first;
  }

  isOnFreeze(event) {
    return this.x.invert(this.pixelOf(event)) > this.view.process.frozen?.begin + this.slackMs();
  }

  // The dot of the last frame may reach into the freeze.
  slackMs() {
    return this.x.invert(DOT_PX) - this.x.invert(0);
  }

  describe(event) {
    const strip = this.strips.find(({node}) => node.contains(event.target));
    const row = this.rowAt(event),
      hitch = this.view.hitchAt.get(row);

    if (strip?.describe) return strip.describe(this.x.invert(this.pixelOf(event)));
    if (this.isOnFreeze(event)) return this.view.process.freeze.text;
    if (hitch) return `${frameTitle(this.view, row)}\n${hitch.text}`;
    return `Frame ${this.view.numbers[row]}: ${duration((strip ?? this.strips[0]).times[row])}`;
  }

  followPointer() {
    const plot = $('plot');
    let from = null; // the pixel at which the one pointer went down
    const dragged = event =>
      from !== null && Math.abs(this.pixelOf(event) - from) >= LEAST_DRAG_PX
        ? d3.extent([from, this.pixelOf(event)].map(this.x.invert))
        : null;

    plot.onpointerdown = event => {
      from = event.isPrimary && !event.button && !event.shiftKey ? this.pixelOf(event) : null;
      if (from !== null) plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = event => {
      if (from !== null) this.drawMarks(dragged(event));
      else if (!event.buttons) showTip(event, this.describe(event));
    };
    plot.onpointerup = event => {
      const span = dragged(event),
        range = span && wholeBuckets(this.view, rowsIn(this.view, ...span));

      if (range) this.go(rangeAddress(this.view, range.first, range.last));
      else if (from !== null)
        this.go(
          this.isOnFreeze(event)
            ? addressOf(this.view, {show: 'freeze'})
            : frameAddress({view: this.view, row: this.rowAt(event)}),
        );
      plot.onpointercancel();
    };
    plot.onpointercancel = () => {
      from = null;
      this.drawMarks();
    };
    plot.onpointerleave = hideTip;
  }
}
