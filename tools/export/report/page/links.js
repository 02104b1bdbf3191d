// What the page shows is in its address, so that it can be sent and Back works:
// #frame=30, #frames=20-280, #show=mean or #show=freeze. Before it come pid=N& and window=N&, where
// those are not the first.

function addressOf(view, shown = {}) {
  const pid = view.process === processes[0] ? {} : {pid: view.process.pid};
  const window = view.number ? {window: view.number + 1} : {};

  return `#${new URLSearchParams({...pid, ...window, ...shown})}`;
}

// Numbers begin again with a new swapchain, so the second frame 30 is "30.2".
function frameName({numbers}, row) {
  let nth = 1;
  for (let at = -1; (at = numbers.indexOf(numbers[row], at + 1)) < row;) nth++;
  return nth > 1 ? `${numbers[row]}.${nth}` : `${numbers[row]}`;
}

// -1 if there is none.
function rowNamed({numbers}, name = '') {
  const [, number, nth = 1] = name.match(/^(\d+)(?:\.([1-9]\d?))?$/) ?? [];
  let row = numbers.indexOf(Number(number));
  for (let i = 1; i < nth && row >= 0; i++) row = numbers.indexOf(Number(number), row + 1);
  return row;
}

const frameAddress = ({view, row}) => addressOf(view, {frame: frameName(view, row)});
const rangeAddress = (view, first, last) =>
  addressOf(view, {frames: `${frameName(view, first)}-${frameName(view, last)}`});
const link = (href, ...children) => element('a', {href}, ...children);
const frameLink = frame => link(frameAddress(frame), `${frame.view.numbers[frame.row]}`);

// For a slowdown or a loading screen of the report.
function stretchLink(view, {first_frame, last_frame}, text) {
  const shown =
    first_frame === last_frame ? {frame: first_frame} : {frames: `${first_frame}-${last_frame}`};
  return link(addressOf(view, shown), text);
}

// Gives {view} and at most one of row, range, missing and show.
function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const process = processes.find(({pid}) => `${pid}` === address.get('pid')) ?? processes[0];
  const view = process.views[address.get('window') - 1] ?? process.views[0];
  const wanted = address.get('frame') ?? address.get('frames');
  const rows = wanted?.split('-').map(name => rowNamed(view, name));

  if (!rows) return address.has('show') ? {view, show: address.get('show')} : {view};
  if (rows.includes(-1)) return {view, missing: wanted};
  return address.has('frame')
    ? {view, row: rows[0]}
    : {view, range: {first: Math.min(...rows), last: Math.max(...rows)}};
}

// A command on the capture, for the process of that view.
function commandFor(view, name, options) {
  const pid = processes.length > 1 ? ` --pid ${view.process.pid}` : '';
  return `qprof ${name} ${data.capture}${pid} ${options}`;
}

// --frames counts the main window's frames, so the others go by time.
function partOption(view, first, last) {
  const {numbers, begins, ends} = view;
  const isPlain = !view.number && !/\./.test(frameName(view, first) + frameName(view, last));

  return isPlain
    ? `--frames ${numbers[first]}-${numbers[last]}`
    : `--time ${Math.floor(begins[first]) / 1000}-${Math.ceil(ends[last] + 0.001) / 1000}`;
}
