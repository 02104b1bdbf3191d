// Drives a headless Chromium or Firefox with the commands of W3C WebDriver. Neither can look up a
// host. Chromium takes them through chromedriver, and Firefox through its own Marionette server.
// Chromium prefers light colours, and Firefox dark ones.
'use strict';
const {spawn} = require('child_process');
const {once} = require('events');
const fs = require('fs'),
  net = require('net'),
  os = require('os'),
  path = require('path');

const PATIENCE_MS = 60000;

// Gives the first answer that is true.
async function until(what, ask) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline;) {
    const answer = await ask();
    if (answer) return answer;
    await new Promise(resolve => setTimeout(resolve, 20));
  }
  throw new Error(`gave up waiting for ${what}`);
}

// By Marionette's name: the method and the path for HTTP.
const ROUTES = {
  Navigate: ['POST', 'url'],
  ExecuteScript: ['POST', 'execute/sync'],
  Back: ['POST', 'back'],
  Forward: ['POST', 'forward'],
  PerformActions: ['POST', 'actions'],
  SwitchToFrame: ['POST', 'frame'],
  SetWindowRect: ['POST', 'window/rect'],
  TakeScreenshot: ['GET', 'screenshot'],
  ReleaseActions: ['DELETE', 'actions'],
};

async function startChromium(profile) {
  const child = spawn('chromedriver', ['--port=0'], {stdio: ['ignore', 'pipe', 'ignore']});
  let said = '';

  child.stdout.on('data', text => {
    said += text;
  });
  const [, port] = await until('chromedriver', () => said.match(/successfully on port (\d+)\./));
  const request = async (method, route, body) => {
    const reply = await fetch(`http://127.0.0.1:${port}/session${route}`, {
      method,
      body: method === 'POST' ? JSON.stringify(body) : undefined,
    });
    const {value} = await reply.json();
    if (!reply.ok) throw new Error(value.message);
    return value;
  };
  const args = [
    '--headless',
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--no-proxy-server',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    '--remote-debugging-pipe',
    '--disable-smooth-scrolling',
    `--user-data-dir=${profile}`,
    ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
  ];
  const prefs = {session: {restore_on_startup: 4, startup_urls: ['about:blank']}};
  const capabilities = {alwaysMatch: {'goog:chromeOptions': {args, prefs}}};
  const {sessionId} = await request('POST', '', {capabilities}).catch(error => {
    child.kill();
    throw error;
  });

  return {
    child,
    quit: () => request('DELETE', `/${sessionId}`).finally(() => child.kill()),
    send: (name, body = {}) => request(ROUTES[name][0], `/${sessionId}/${ROUTES[name][1]}`, body),
  };
}

const FIREFOX_PREFERENCES = {
  'marionette.port': 0,
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'browser.newtabpage.enabled': false,
  'browser.startup.page': 0,
  'general.smoothScroll': false,
  'dom.ipc.processPrelaunch.enabled': false,
  'dom.w3c_touch_events.enabled': 1,
  'layout.css.prefers-color-scheme.content-override': 0,
};

// Each message is its length, a colon and JSON. The first is a greeting.
async function* messagesOf(socket) {
  let bytes = Buffer.alloc(0);

  for await (const chunk of socket) {
    bytes = Buffer.concat([bytes, chunk]);
    for (let colon; (colon = bytes.indexOf(':')) > 0;) {
      const end = colon + 1 + Number(bytes.subarray(0, colon));
      if (end > bytes.length) break;
      yield JSON.parse(bytes.subarray(colon + 1, end));
      bytes = bytes.subarray(end);
    }
  }
}

async function startFirefox(profile) {
  fs.writeFileSync(
    path.join(profile, 'user.js'),
    Object.entries(FIREFOX_PREFERENCES)
      .map(([name, value]) => `user_pref("${name}", ${value});\n`)
      .join(''),
  );

  const child = spawn(
    'firefox-esr',
    ['--headless', '--marionette', '--no-remote', '--profile', profile],
    {stdio: 'ignore', env: {...process.env, HOME: profile}},
  );
  const portFile = path.join(profile, 'MarionetteActivePort');
  const port = await until(
    'Firefox',
    () => fs.existsSync(portFile) && Number(fs.readFileSync(portFile)),
  );
  const socket = net.connect(port, '127.0.0.1'),
    messages = messagesOf(socket);
  let id = 0;
  const send = async (name, body = {}) => {
    const text = JSON.stringify([0, ++id, `WebDriver:${name}`, body]);
    socket.write(`${Buffer.byteLength(text)}:${text}`);

    const [, , error, result] = (await messages.next()).value;
    if (error) throw new Error(error.message);
    return result?.value;
  };

  await messages.next();
  await send('NewSession');
  return {
    child,
    send,
    quit: () => {
      socket.destroy();
      child.kill();
    },
  };
}

// Calls `use` with the function that sends a command.
async function withBrowser(name, use) {
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'qprof-browser-'));
  const {child, send, quit} = await {chromium: startChromium, firefox: startFirefox}[name](profile);
  const ended = once(child, 'exit');

  try {
    await use(send);
  } finally {
    await quit();
    await ended;
    fs.rmSync(profile, {recursive: true, force: true, maxRetries: 5});
  }
}

module.exports = {until, withBrowser};
