// Shows what the address asks for, and takes the keys.

const PANEL_IN_SIGHT_PX = 160;

let shown = {}; // as readAddress() gives it
let timeline = null;
let keepsScroll = false; // for one change of address

// From the plot or a key. The page stays where it is, so that the next click finds the same spot.
function go(address) {
  keepsScroll = address !== location.hash;
  location.hash = address;
}

function showView(view) {
  const label = ({process, name}) =>
    `${process.name} (${process.pid})${process.views.length > 1 ? `: ${name}` : ''}`;

  $('views').replaceChildren(
    ...(views.length > 1 ? views : []).map(other =>
      element(
        'a',
        {href: addressOf(other), className: other === view ? 'current' : ''},
        label(other),
      ),
    ),
  );
  showFindings(view.process);
  showTables(view.process);
  $('timeline').hidden =
    !hasPlots || (!view.times.frame.some(ms => ms > 0) && !(view.count && view.process.frozen));
  $('previous').hidden = $('next').hidden = !view.hitches.length;
  timeline = $('timeline').hidden ? null : new Timeline(view, go);
}

function panelOf({view, row, range, missing}) {
  if (missing !== undefined)
    return [element('h2', {id: 'panel-title'}, `This page has no frame ${missing}`)];
  if (range && timeline) return rangePanel(view, range, () => timeline.zoomToRows(range));
  return row !== undefined ? framePanel(view, row) : timeline ? meanPanel(view) : [];
}

function showAddress() {
  const wanted = readAddress(),
    {view} = wanted;
  const isAskedFor = Object.keys(wanted).length > 1;

  if (view !== shown.view) showView(view);
  if (wanted.range && timeline) wanted.range = wholeBuckets(view, wanted.range);
  shown = isAskedFor ? wanted : {view, row: worstFirst(view.hitches)[0]?.row};
  hideTip();
  // A shorter panel would pull the page away from under the pointer.
  $('panel').style.minHeight = keepsScroll
    ? `${innerHeight - $('panel').getBoundingClientRect().top}px`
    : '';
  $('panel').replaceChildren(...panelOf(shown).filter(Boolean));
  timeline?.show(shown);

  if (wanted.show === 'freeze') $('freeze')?.scrollIntoView();
  else if (isAskedFor && !keepsScroll) $('panel').scrollIntoView();
  else if (isAskedFor)
    scrollBy(
      0,
      Math.max(0, $('panel').getBoundingClientRect().top + PANEL_IN_SIGHT_PX - innerHeight),
    );
  keepsScroll = false;
}

function step(direction, byFrame) {
  const {view, range, row = direction > 0 ? range?.first - 1 : range?.last + 1} = shown;
  const from = Number.isNaN(row) ? -1 : row,
    rows = view.hitches.map(hitch => hitch.row);
  const next = byFrame
    ? from + direction
    : direction > 0
      ? rows.find(other => other > from)
      : rows.findLast(other => other < from);

  if (next >= 0 && next < view.count) go(frameAddress({view, row: next}));
}

const ACTIONS = {
  'previous': event => step(-1, event.shiftKey),
  'next': event => step(1, event.shiftKey),
  'zoom-in': () => timeline?.zoomBy(2),
  'zoom-out': () => timeline?.zoomBy(1 / 2),
  'zoom-all': () => timeline?.zoomBy(Number.EPSILON),
};
const KEYS = new Map(
  Object.entries({
    'ArrowLeft': ACTIONS.previous,
    'ArrowRight': ACTIONS.next,
    '+': ACTIONS['zoom-in'],
    '=': ACTIONS['zoom-in'],
    '-': ACTIONS['zoom-out'],
    '0': ACTIONS['zoom-all'],
    '/': () => $('search')?.focus(),
    'Escape': () => go(addressOf(shown.view)),
  }),
);

// With Alt or Ctrl they are the browser's, as Alt+Left is Back.
function takeKey(event) {
  if (
    event.altKey ||
    event.ctrlKey ||
    event.metaKey ||
    event.target.type === 'search' ||
    !KEYS.has(event.key)
  )
    return;
  event.preventDefault();
  KEYS.get(event.key)(event);
}

// A link to what is open already changes no address, and should still lead there.
function followSameLink({target}) {
  if (target.closest('a')?.href === location.href) showAddress();
}

function start() {
  const opening = processes.find(process => process.opening)?.opening;

  $('no-plots').hidden = hasPlots;
  if (opening && !location.hash) history.replaceState(null, '', frameAddress(opening));
  for (const [id, action] of Object.entries(ACTIONS)) $(id).onclick = action;
  addEventListener('keydown', takeKey);
  addEventListener('click', followSameLink);
  addEventListener('hashchange', showAddress);
  addEventListener('scroll', hideTip);
  addEventListener('resize', () => timeline?.layOut());
  matchMedia('(prefers-color-scheme: dark)').onchange = () => timeline?.draw();
  showAddress();
}

if (processes.length) {
  start();
} else {
  showEmptyCapture();
  $('timeline').hidden = true;
}
