// A host in which two installed copies each guard a group. A line on its input says what to do next.
const { once } = require('node:events');
const { writeSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');

const copies = process.argv.slice(2).map((from) => createRequire(join(from, '/'))('procguard'));
const say = (text) => writeSync(1, `${text}\n`);
const start = ({ spawn }) => spawn('sleep', ['600'], { containment: 'group', stdio: 'ignore' });
const children = copies.map(start);

const actions = {
  nothing() {},
  exit: () => process.exit(3),
  stopFirst: () => copies[0].reaper.stopAll(),
  stopSecond: () => copies[1].reaper.stopAll(),
  async restartFirst() {
    await children[0].stop();
    children[0] = start(copies[0]);
  },
  listenBriefly() {
    const listener = () => {};
    process.on('SIGTERM', listener).off('SIGTERM', listener);
    return new Promise(setImmediate);
  },
  listen: () => process.once('SIGTERM', () => setImmediate(say, 'handled')),
};

async function main() {
  say(`started ${children.map(({ pid }) => pid).join(' ')}`);
  const action = String(await once(process.stdin, 'data')).trim();
  await actions[action]();
  say(`done ${children.map(({ pid }) => pid).join(' ')}`);
  if (action !== 'listen') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

main();
