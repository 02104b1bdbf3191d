// What a person does with a page: real pointers and keys, and the browser's own Back and Forward.
'use strict';
const assert = require('assert/strict'),
  {pathToFileURL} = require('url');
const {until} = require('./webdriver.js');

const KEYS = {
  left: '\uE012',
  right: '\uE014',
  shift: '\uE008',
  control: '\uE009',
  escape: '\uE00C',
};
const moveTo = ([x, y]) => ({type: 'pointerMove', x: Math.round(x), y: Math.round(y), duration: 0});
const DOWN = {type: 'pointerDown', button: 0},
  UP = {type: 'pointerUp', button: 0};
const stroke = ([from, ...rest]) => [moveTo(from), DOWN, ...rest.map(moveTo), UP];
const pointer = (pointerType, actions, id = pointerType) => ({
  type: 'pointer',
  id,
  parameters: {pointerType},
  actions,
});

class Person {
  constructor(send) {
    this.send = send;
    this.visits = 0;
  }

  // Runs a function as a script of the page's own, since Firefox hides the page's names from ours.
  async ask(fn, ...args) {
    const source = `document.currentScript.dataset.answer = JSON.stringify([(${fn})(...${JSON.stringify(args)})])`;
    const answer = await this.send('ExecuteScript', {
      args: [source],
      script: `
      const script = Object.assign(document.createElement('script'), {text: arguments[0]});
      document.head.append(script);
      script.remove();
      return script.dataset.answer;`,
    });

    assert(answer, `this threw in the page: ${fn}`);
    return JSON.parse(answer)[0];
  }

  // The query makes it a new page, even where only the fragment differs.
  visit(file, fragment = '') {
    return this.send('Navigate', {url: `${pathToFileURL(file)}?${++this.visits}${fragment}`});
  }

  async open(file, fragment = '') {
    await this.leave();
    await this.visit(file, fragment);
    await this.ask(() => {
      window.faults = [];
      onerror = message => {
        faults.push(message);
      };
    });
  }

  // Fails if the page threw, fetched anything or made an element of a user's text.
  async leave() {
    assert.deepEqual(
      await this.ask(() => [
        ...(window.faults ?? []),
        ...[...document.images].map(String),
        ...performance.getEntriesByType('resource').map(entry => entry.name),
      ]),
      [],
    );
  }

  texts(selector) {
    return this.ask(
      css => [...document.querySelectorAll(css)].map(node => node.innerText),
      selector,
    );
  }

  // Waits for it, since the page follows its address a moment later.
  async sees(selector, pattern) {
    let text;
    await until(pattern, async () =>
      pattern.test((text = (await this.texts(selector)).join('\n'))),
    ).catch(() => assert.match(text, pattern, `${selector} is "${text}", and not ${pattern}`));
  }

  isInSight(selector) {
    return this.ask(css => {
      const {top, bottom} = document.querySelector(css).getBoundingClientRect();
      return top >= -1 && bottom > top && bottom <= innerHeight;
    }, selector);
  }

  // Scrolls to it if need be.
  centreOf(selector) {
    return this.ask(css => {
      const node = document.querySelector(css);
      node.scrollIntoView({block: 'nearest'});
      const {x, y, width, height} = node.getClientRects()[0];
      return [x + width / 2, y + height / 2];
    }, selector);
  }

  async act(...actions) {
    await this.send('PerformActions', {actions});
    await this.send('ReleaseActions');
  }

  // One point is a click or a tap, and more are a drag.
  press(type, ...points) {
    return this.act(pointer(type, stroke(points)));
  }

  async click(selector) {
    await this.press('mouse', await this.centreOf(selector));
  }

  doubleClick(point) {
    return this.act(pointer('mouse', [...stroke([point]), DOWN, UP]));
  }

  pinch(...fingers) {
    return this.act(...fingers.map((points, i) => pointer('touch', stroke(points), `finger ${i}`)));
  }

  // `device` acts while the key is down.
  hold(key, device) {
    const pauses = device.actions.map(() => ({type: 'pause'}));
    return this.act(
      {type: 'key', id: 'keys', actions: [{type: 'keyDown', value: key}, ...pauses]},
      {...device, actions: [{type: 'pause'}, ...device.actions]},
    );
  }

  wheelWithControl([x, y], deltaY) {
    return this.hold(KEYS.control, {
      type: 'wheel',
      id: 'wheel',
      actions: [{type: 'scroll', x: Math.round(x), y: Math.round(y), deltaX: 0, deltaY}],
    });
  }

  dragWithShift(...points) {
    return this.hold(KEYS.shift, pointer('mouse', stroke(points)));
  }

  type(text, held = '') {
    const down = value => ({type: 'keyDown', value}),
      up = value => ({type: 'keyUp', value});
    return this.act({
      type: 'key',
      id: 'keys',
      actions: [...[...held].map(down), ...[...text].flatMap(key => [down(key), up(key)])],
    });
  }
}

module.exports = {KEYS, Person};
