// Drives a headless Chromium that can reach only the loopback address, for uishot and pageshot.
// It needs chromium on PATH (or $CHROMIUM). UISHOT_SIZE=1600x1000, UISHOT_TIMEOUT=120 (s).
'use strict';
const fs = require('fs'), os = require('os'), path = require('path');
const {spawn} = require('child_process');
const [width, height] = (process.env.UISHOT_SIZE || '1600x1000').split('x').map(Number);
const deadline = Date.now() + 1000 * (process.env.UISHOT_TIMEOUT || 120);
const sleep = ms => new Promise(r => setTimeout(r, ms));
const seen = {alert: undefined, errors: [], requests: []};

const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'qprof-browser-'));
const browser = spawn(process.env.CHROMIUM || 'chromium', [
  '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
  '--disable-component-update', '--disable-sync', '--no-proxy-server', '--remote-debugging-pipe',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', `--user-data-dir=${profile}`,
  ...(process.getuid() === 0 ? ['--no-sandbox'] : []), 'about:blank',
], {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
const closed = new Promise(r => browser.on('close', r));
browser.on('error', e => { console.error('chromium: ' + e.message); process.exit(2); });
browser.stdio[3].on('error', () => {});

// DevTools protocol over the pipe: NUL-terminated JSON.
const waiting = new Map();
let nextId = 0, inbox = '', sessionId;
browser.stdio[4].setEncoding('utf8').on('data', d => {
  const parts = (inbox + d).split('\0');
  inbox = parts.pop();
  for (const m of parts.map(s => JSON.parse(s))) {
    waiting.get(m.id)?.(m);
    if (m.method === 'Runtime.exceptionThrown') seen.errors.push(m.params.exceptionDetails.exception?.description);
    if (m.method === 'Network.requestWillBeSent') seen.requests.push(m.params.request.url);
    if (m.method === 'Page.javascriptDialogOpening') { // alert() would block the page
      seen.alert = m.params.message;
      cdp('Page.handleJavaScriptDialog', {accept: false}).catch(() => {});
    }
  }
});
const cdp = (method, params = {}) => new Promise((ok, fail) => {
  const timer = setTimeout(() => fail(new Error(method + ' timed out')), Math.max(deadline - Date.now(), 0) + 10000);
  waiting.set(++nextId, m => { clearTimeout(timer); m.error ? fail(new Error(m.error.message)) : ok(m.result); });
  browser.stdio[3].write(JSON.stringify({id: nextId, method, params, sessionId}) + '\0');
});
async function js(expression) {
  const r = await cdp('Runtime.evaluate', {expression, returnByValue: true, awaitPromise: true});
  if (r.exceptionDetails) throw new Error(r.exceptionDetails.exception?.description);
  return r.result.value;
}
const mouse = (type, x, y, buttons) =>
  cdp('Input.dispatchMouseEvent', {type, x, y, buttons, button: type === 'mouseMoved' && !buttons ? 'none' : 'left', clickCount: 1});
async function drag(x, y, x2 = x, y2 = y) {
  await mouse('mouseMoved', x, y, 0); await sleep(100); await mouse('mousePressed', x, y, 1);
  if (x2 !== x || y2 !== y)
    for (let i = 1; i <= 5; i++) { await mouse('mouseMoved', x + (x2 - x) * i / 5, y + (y2 - y) * i / 5, 1); await sleep(50); }
  await mouse('mouseReleased', x2, y2, 0);
}
const shot = async f => fs.writeFileSync(f, Buffer.from((await cdp('Page.captureScreenshot')).data, 'base64'));

const STEPS = {
  click: a => drag(...a.split(',').map(Number)),
  drag: a => drag(...a.split(',').map(Number)),
  at: async a => drag(...await js(a)),
  text: async a => drag(...await js(`(() => {
    const e = [...document.querySelectorAll('body *')].findLast(e => e.innerText?.trim() === ${JSON.stringify(a)});
    if (!e) throw new Error('no such text on the page');
    const r = e.getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2]; })()`)),
  js: async a => console.log(JSON.stringify(await js(a))),
  shot,
};

// Loads `url`, takes the steps with settle() after each, writes the picture to `out`, and exits.
async function visit({url, out, steps, settle, moreSteps = {}, preload = ''}) {
  let code = 0;
  try {
    const {targetId} = await cdp('Target.createTarget', {url: 'about:blank'});
    ({sessionId} = await cdp('Target.attachToTarget', {targetId, flatten: true}));
    for (const domain of ['Page', 'Runtime', 'Network']) await cdp(domain + '.enable');
    await cdp('Emulation.setDeviceMetricsOverride', {width, height, deviceScaleFactor: 1, mobile: false});
    await cdp('Page.addScriptToEvaluateOnNewDocument', {source: preload});
    await cdp('Page.navigate', {url});
    try {
      await settle();
      for (const step of steps) {
        const [, name, arg] = step.match(/^([^:]*):?(.*)$/s), take = moreSteps[name] || STEPS[name];
        if (!take) throw new Error('unknown step ' + step);
        await take(arg); await settle();
      }
    } finally { await shot(out); }
  } catch (e) { console.error(`${path.basename(process.argv[1])}: ${e.message}`); code = 1; }
  sessionId = undefined;
  cdp('Browser.close').catch(() => {});
  await Promise.race([closed, sleep(3000)]);
  browser.kill();
  fs.rmSync(profile, {recursive: true, force: true, maxRetries: 5});
  process.exit(code);
}

module.exports = {deadline, js, seen, sleep, visit};
