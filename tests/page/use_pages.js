// use_pages.js chromium|firefox [PATTERN]: tries the pages that test_page.c wrote in this folder.
'use strict';
const assert = require('assert/strict'),
  fs = require('fs');
const {KEYS, Person} = require('./person.js');
const {until, withBrowser} = require('./webdriver.js');

const [browser, pattern = ''] = process.argv.slice(2);
const HOSTILE = /="a,b"<\/script><!--<img src=x onerror=alert\(1\)>/;

// Where the plot has that frame: on its dot if it has one.
const pointOf = (person, frame) =>
  person.ask(row => {
    $('plot').scrollIntoView({block: 'nearest'});
    const [strip] = timeline.strips,
      {x, y} = strip.node.getBoundingClientRect();
    const {left, top} = strip.dots.find(dot => dot.hitch.row === row) ?? {
      left: timeline.x((shown.view.begins[row] + shown.view.ends[row]) / 2),
      top: 100,
    };
    return [x + left, y + top];
  }, frame);
const timeInSight = person => person.ask(() => timeline.x.domain());
const msInSight = async person => (([begin, end]) => end - begin)(await timeInSight(person));
const seesFrame = (person, frame) => person.sees('#panel-title', new RegExp(`^Frame ${frame}:`));

const TESTS = {
  async 'the first screen is the verdict and five findings, with the freeze first'(person) {
    await person.open('game.html');
    await person.sees('#verdict', /^Bound by the CPU/);
    await person.sees('#program', HOSTILE);
    await person.sees('#findings > :first-child', /freeze of 406 ms[^]*the game[^]*Developer: /);
    await person.sees('#findings > :first-child .gain', /^Without it, the frame takes \d.\d ms/);
    await person.sees('.band-label', /^froze for 406 ms$/);
    assert.equal((await person.texts('#findings > li')).length, 5);
    assert(await person.isInSight('#findings'));
    assert.deepEqual(await person.texts('.strip-title'), [
      'Frame time',
      'On the display',
      'From submit to display',
      'fan speed (rpm)',
    ]);
  },

  async 'a finding leads to its worst frame, and Back and Forward work'(person) {
    await person.open('game.html');
    await person.click('#findings h2 a[href="#frame=1500"]');
    await seesFrame(person, 1500);
    assert(await person.isInSight('#lanes'));
    await person.click('#hitches a[href="#frame=1000"]');
    await seesFrame(person, 1000);
    await person.send('Back');
    await seesFrame(person, 1500);
    await person.send('Forward');
    await seesFrame(person, 1000);
    await person.open('game.html', '#show=mean');
    await person.sees('#flame', /update\s[^]*physics/);
    await person.open('game.html', '#frame=99999');
    await person.sees('#panel-title', /has no frame 99999/);
  },

  async 'a frame has lanes with its path, and a flame graph that shows the culprit'(person) {
    await person.open('game.html', '#frame=1500');
    assert.deepEqual(await person.texts('#lanes .on-path'), ['main', 'loader']);
    await person.sees('#lanes .lane:nth-child(2) .path', /^inflate_fast, 90 ms$/);
    await person.sees('#lanes .lane-name', /graphics/);
    await person.sees('#lane-axis', /^0 ms\s+20 ms/);
    await person.sees('#lane-legend', /critical path:\s+cpu[^]*GPU work/);
    await person.sees('#flame .culprit', /^inflate_fast$/);
    assert(await person.isInSight('#flame .culprit'));

    await person.type('/PHYS');
    await person.sees('#found', /^[45].\d ms \(\d%\) in 1 place$/);
    assert.deepEqual(await person.texts('#flame .bar:not(.faded)'), ['physics']);
    assert(await person.ask(() => $('flame').scrollHeight === $('flame').clientHeight));
  },

  async 'a click or a touch on a dot opens that hitch, even beside a worse one'(person) {
    await person.open('game.html');
    for (const type of ['mouse', 'touch']) {
      for (const frame of [1504, 1500]) {
        const [x, y] = await pointOf(person, frame);
        await person.press(type, [x - 4, y + 2]);
        await seesFrame(person, frame);
      }
    }
    await person.type(KEYS.right);
    await person.sees('#story', HOSTILE);
    await person.type(KEYS.right, KEYS.shift);
    await seesFrame(person, 1505);
    await person.type(KEYS.left);
    await seesFrame(person, 1504);
  },

  async 'a dragged range shows what differs from the rest'(person) {
    await person.open('game.html');
    for (const type of ['mouse', 'touch']) {
      const points = [
        await pointOf(person, 4100),
        await pointOf(person, 4500),
        await pointOf(person, 4900),
      ];
      await person.press(type, ...points);
      await person.sees('#panel-title', /^Frames 4[01]\d\d to 4[89]\d\d against the rest$/);
      await person.sees('#time-changes', /median\s+8.1 ms\s+6.1 ms\s+\+2.0 ms/);
      await person.sees('#cause-changes tbody > :first-child', /^cpu\s.*\+1.\d ms$/);
      await person.sees(
        '#function-changes tbody',
        /^scan_events on main\s+2.0 ms\s+0.\d+ ms\s+\+1.9 ms$/,
      );
      await person.sees('#counter-changes', /fan speed\s+3,000 rpm\s+1,\d\d0 rpm/);
      await person.sees('#flame .culprit', /^scan_events$/);
      await person.type(KEYS.escape);
      await seesFrame(person, 2500);
    }
  },

  async 'keys, the wheel and a pinch zoom'(person) {
    await person.open('game.html');
    const whole = await msInSight(person),
      [x, y] = await pointOf(person, 3000);
    const zoomsIn = how =>
      until(`${how} to zoom`, async () => (await msInSight(person)) < 0.9 * whole);

    await person.type('++');
    assert.equal(Math.round(whole / (await msInSight(person))), 4);

    const [begin] = await timeInSight(person);
    await person.dragWithShift([x, y], [x - 50, y], [x - 100, y]);
    assert((await timeInSight(person))[0] > begin);
    await person.type('0');
    assert.equal(await msInSight(person), whole);
    await person.pinch(
      [
        [x - 30, y],
        [x - 60, y],
        [x - 90, y],
      ],
      [
        [x + 30, y],
        [x + 60, y],
        [x + 90, y],
      ],
    );
    await zoomsIn('a pinch');
    await seesFrame(person, 2500);
    await person.click('#zoom-all');
    assert.equal(await msInSight(person), whole);
    await person.wheelWithControl([x, y], -100);
    await zoomsIn('the wheel');
    await person.doubleClick([x, y]);
    assert.equal(await msInSight(person), whole);
  },

  async 'a last frame that never ended is on the plot, and an empty capture says why'(person) {
    await person.open('frozen.html');
    await person.sees('#findings > :first-child', /It froze[^]*wait_for_server/);
    await person.sees('.band-label', /^froze for 3.00 s$/);
    await person.click('.band.freeze');
    await until('the freeze', () => person.ask(() => location.hash === '#show=freeze'));
    await person.sees('#freeze table', /wait_for_server/);
    await person.open('empty.html');
    await person.sees('header', /No Vulkan work was recorded[^]*qprof record/);
  },

  async '--frame opens on that frame, and commands are offered'(person) {
    await person.open('asked.html');
    await seesFrame(person, 1300);
    await person.sees('#flame', /cpu on /);
    assert(await person.isInSight('#panel-title'));

    const commands = await person.texts('#findings code, #panel code');
    const brief = await person.ask(() =>
      shown.view.numbers.findLast(row => !shown.view.closeups.has(row)),
    );
    for (const [fragment, title] of [
      [`#frame=${brief}`, /^Frame /],
      ['#frames=100-300', /^Frames /],
    ]) {
      await person.open('asked.html', fragment);
      await person.sees('#panel-title', title);
      commands.push(...(await person.texts('#panel code')));
    }
    console.log([...new Set(commands)].filter(command => /^qprof \w+ /.test(command)).join('\n'));
  },

  async 'each process has its own findings and frames'(person) {
    await person.open('two.html');
    await person.sees('#program', /pid 1000/);
    await person.click('#views a:nth-child(2)');
    await person.sees('#program', /pid (?!1000\))/);
    await person.type(KEYS.right, KEYS.shift);
    await person.sees('#panel .commands', /sideband-1.qprof'? --pid \d+ --frame \d/);
    await person.send('Back');
    await person.send('Back');
    await person.sees('#program', /pid 1000/);
  },

  async 'each window has its own frames, addresses and commands'(person) {
    await person.open('windows.html');
    assert.deepEqual(await person.texts('#views a'), [
      'editor (100): Frames',
      'editor (100): Preview',
    ]);
    await person.sees('#panel-title', /^Frame 150: 85 ms/);
    await person.click('#views a:nth-child(2)');
    await person.sees('#views .current', /Preview$/);
    await person.sees('#panel-title', /^The mean frame: 15.9 ms/);
    await person.press('mouse', await pointOf(person, 20));
    await person.sees('#panel-title', /^Frame 20: 15.1 ms/);
    assert.equal(await person.ask(() => location.hash), '#window=2&frame=20');
    await person.open('windows.html', '#window=2&frames=70-90');
    await person.sees('#time-changes', /median\s+15.1 ms\s+15.1 ms/);
    await person.sees('#panel .commands', /qprof report cap --time 1.1\d*-1.4\d*/);
    await person.click('#findings h2 a[href="#frame=150"]');
    await person.sees('#views .current', /Frames$/);
    await seesFrame(person, 150);
  },

  async 'a program with ITT tasks and no frames has their totals'(person) {
    await person.open('tasks.html');
    await person.sees('#tasks tbody > :first-child', /^solve\s+500 ms\s+200 ms\s+50$/);
    await person.sees('#tasks tbody > :last-child', HOSTILE);
    await person.sees('#tasks tbody > :last-child', /\s300 ms\s+300 ms\s+50$/);
    assert(await person.ask(() => $('timeline').hidden));
  },

  async 'the tables repeat nothing that a finding says'(person) {
    for (const file of ['game.html', 'windows.html', 'asked.html']) {
      await person.open(file);
      assert.deepEqual(
        await person.ask(() => {
          const {process} = shown.view;
          const sentences = [
            ...process.gains.map(({culprit}) => `Without ${culprit},`),
            ...data.report.lacks.map(({what}) => what),
          ];
          const text = ['header', '#findings', '#tables'].map(css => document.querySelector(css).textContent);
          return [
            ...sentences.filter(sentence => text.join().split(sentence).length > 2),
            ...process.findings
              .filter(({slowdown}) => slowdown && $('tables').textContent.includes(slowdown.text))
              .map(({title}) => title),
          ];
        }),
        [],
      );
    }
  },

  async 'the time in sight outlasts a window that is too narrow to show it'(person) {
    fs.writeFileSync('frame.html', '<iframe width=1 height=640 src="game.html"></iframe>');
    const resize = async width => {
      await person.send('SwitchToFrame', {id: null});
      await person.ask(to => document.querySelector('iframe').setAttribute('width', to), width);
      await person.send('SwitchToFrame', {id: 0});
      await until('the resize', () =>
        person.ask(
          to =>
            innerWidth === to &&
            Math.abs(timeline.x.range()[1] - $('plot').clientWidth) <= 1,
          width,
        ),
      );
    };
    const roundedTimeInSight = async () => (await timeInSight(person)).map(Math.round);

    await person.visit('frame.html');
    await resize(800);
    const whole = await person.ask(() => timeline.whole.domain().map(Math.round));
    assert.deepEqual(await roundedTimeInSight(), whole);
    await person.click('#zoom-in');
    const zoomed = await roundedTimeInSight();
    assert.notDeepEqual(zoomed, whole);
    await resize(1);
    await resize(900);
    assert.deepEqual(await roundedTimeInSight(), zoomed);
  },

  // Neither browser has a window that narrow.
  async 'nothing sticks out of 360 px, and the colours are those that the browser prefers'(person) {
    for (const fragment of ['#frame=2500', '#frames=2000-4500']) {
      fs.writeFileSync(
        'phone.html',
        `<iframe width=360 height=640 src="game.html${fragment}"></iframe>`,
      );
      await person.visit('phone.html');
      await person.send('SwitchToFrame', {id: 0});
      await person.sees('#panel-title', /^Frame/);
      assert.deepEqual(
        await person.ask(() => {
          const {clientWidth, scrollWidth} = document.documentElement;
          document.querySelectorAll('details').forEach(details => {
            details.open = true;
          });
          return [
            scrollWidth - clientWidth,
            ...[...document.querySelectorAll('td:not(:empty)')]
              .filter(
                cell => cell.getBoundingClientRect().right > clientWidth || cell.offsetWidth < 30,
              )
              .map(cell => cell.innerText),
          ];
        }),
        [0],
      );
    }
    assert.equal(
      await person.ask(() => getComputedStyle(document.body).backgroundColor),
      browser === 'firefox' ? 'rgb(20, 24, 29)' : 'rgb(255, 255, 255)',
    );
  },
};

withBrowser(browser, async send => {
  const person = new Person(send);

  await send('Navigate', {url: 'about:blank'});
  await send('SetWindowRect', {width: 1280, height: 900});
  for (const [name, test] of Object.entries(TESTS).filter(([title]) => title.includes(pattern))) {
    try {
      await test(person);
      await person.leave();
    } catch (error) {
      fs.writeFileSync('failure.png', await send('TakeScreenshot', {full: false}), 'base64');
      console.error(`${browser}: ${name}\n${error.stack}`);
      process.exitCode = 1;
    }
  }
});
