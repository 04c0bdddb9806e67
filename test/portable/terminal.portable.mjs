import assert from 'node:assert/strict';
import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';
import { run, runSync, startJob, wrap } from 'procguard';
import * as pty from 'procguard/pty';
import { gvisor } from '../helpers/gvisor.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import { pidsOf } from './support/children.mjs';
import { fixture, node, windows, wine } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

const flags = wine ? ['--require', fixture('open-console.cjs')] : [];
const terminal = { columns: 101, rows: 31 };
// ConPTY redraws a screen, and may move the cursor in place of a space. So these have none.
const SIZE = 'process.stdout.getWindowSize().join("x")';

const onlyText = gvisor && "gVisor's terminals pass on only text";

function start(t, script) {
  const job = startJob(node, [...flags, '-e', script], { terminal });
  t.after(() => job.stop({ gracePeriod: 0 }));
  return job;
}

async function sees(job, output) {
  const { met } = await job.waitFor({ output, timeout: 60_000 });
  assert.equal(met, 'output', JSON.stringify(job.read().text));
}

for (const [name, start] of Object.entries({ run, runSync })) {
  test(`${name} gives the command a terminal of the size asked for`, async () => {
    const script = `console.log([process.stdin.isTTY, process.stdout.isTTY] + "," + ${SIZE}); process.exitCode = 3`;
    const { exitCode, stdout } = await start(node, [...flags, '-e', script], { terminal });
    assert.match(stripVTControlCharacters(stdout), /true,true,101x31/);
    assert.equal(exitCode, 3);
  });
}

test('the last line before an exit is not lost', async () => {
  const script = 'for (let line = 1; line <= 500; line++) console.log("line-" + line)';
  const { stdout } = await run(node, [...flags, '-e', script], { terminal });
  assert.match(stripVTControlCharacters(stdout), /line-500/);
});

test('the end of the input leaves no trace in the output', {
  skip: windows || onlyText,
}, async () => {
  const { stdout } = await run('sh', ['-c', 'cat; cat; echo end'], { terminal });
  assert.equal(stdout, 'end\r\n');
});

test('a leader that prints as it ends is not stuck once its host is killed', {
  skip: windows && 'the job ends with the host',
}, async (t) => {
  const script = `trap 'head -c 100000 /dev/zero; exit' TERM; echo ready; while :; do sleep 0.1; done`;
  const source = `const job = require('procguard').startJob('sh', ['-c', process.argv[1]], {
      terminal: { columns: 80, rows: 24 },
      gracePeriod: 600_000,
    });
    job.waitFor({ output: 'ready' }).then(() => console.log(String(job.pid)));`;
  const host = plainSpawn(node, ['-e', source, script], { cwd: new URL('.', import.meta.url) });
  t.after(() => host.kill('SIGKILL'));
  const leader = Number((await once(host.stdout, 'data'))[0]);
  t.after(() => isAlive(leader) && process.kill(leader, 'SIGKILL'));
  assert.ok(isAlive(leader));
  host.kill('SIGKILL');
  await until(() => !isAlive(leader));
});

for (const end of ['\r', '\n']) {
  test(`a line can be typed, and ends at ${JSON.stringify(end)}`, async (t) => {
    const shout = 'process.stdin.on("data", (line) => console.log(String(line).toUpperCase()))';
    const job = start(t, `${shout}; console.log('ready')`);
    await sees(job, 'ready');
    await job.write(`typed${end}`);
    await sees(job, 'TYPED');
  });
}

test('with no input, nothing is typed that would answer a question', async () => {
  const script = `process.stdin.on('data', () => process.exit(1)); setTimeout(process.exit, 500)`;
  assert.equal((await run(node, [...flags, '-e', script], { terminal })).exitCode, 0);
});

test('the screen shows what was printed', async (t) => {
  const job = start(t, "console.log('first'); console.log('second')");
  await job.result;
  assert.deepEqual((await job.screen()).lines.slice(0, 3), ['first', 'second', '']);
});

test("the leader's last line comes before its exit, although a leftover lives", async (t) => {
  const leave = `child_process.spawn(process.execPath, ['-e', 'setInterval(() => {}, 1e6)'], { stdio: 'inherit', detached: true }).unref()`;
  const job = start(t, `${leave}; console.log('last-line')`);
  await job.exited;
  assert.match(job.read().text, /last-line/);
});

test('a resize is ignored while a stopped tree closes', {
  skip: wine && 'Wine cannot resize',
}, async (t) => {
  const job = start(t, "console.log('ready'); setInterval(() => {}, 1e6)");
  await sees(job, 'ready');
  const resizing = setInterval(() => job.resize(70, 20), 1);
  t.after(() => clearInterval(resizing));
  assert.deepEqual((await job.stop()).survivors, []);
});

test('Ctrl-C can be typed', {
  skip: wine ? 'Wine takes it for the end of input' : onlyText,
}, async (t) => {
  const job = start(
    t,
    "process.on('SIGINT', () => process.exit(7)); setInterval(() => {}, 1e6); console.log('ready')",
  );
  await sees(job, 'ready');
  await job.write('\x03');
  assert.deepEqual(await job.exited, { code: 7, signal: null });
});

test('a resize reaches the command', {
  skip: wine ? 'Wine cannot resize' : onlyText,
}, async (t) => {
  // Windows tells of a resize only through the input, and only a reader in raw mode.
  const job = start(
    t,
    `process.stdout.on('resize', () => console.log(${SIZE}));
     process.stdin.setRawMode(true).resume();
     console.log('ready')`,
  );
  await sees(job, 'ready');
  job.resize(70, 20);
  await sees(job, '70x20');
});

test('a stop names the tree on a terminal, and sees it gone', async (t) => {
  const roll = await rollCall(t);
  const shape = { children: [{ name: 'deaf', onRequest: 'ignore' }] };
  const job = startJob(node, roll.args(shape), { terminal, gracePeriod: 200 });
  const members = await Promise.all(['leader', 'deaf'].map(roll.find));
  const { stopped, survivors } = await job.stop();
  assert.deepEqual([pidsOf(stopped), survivors], [pidsOf(members), []]);
  await roll.allGone();
});

test('a wrapper on a terminal stops the leftovers, and reports the exit', async (t) => {
  const roll = await rollCall(t);
  const { command, args } = wrap(node, roll.args({ exitCode: 6, children: [{ name: 'left' }] }));
  assert.equal((await run(command, args, { terminal, leftovers: 'release' })).exitCode, 6);
  await roll.allGone();
});

test('procguard/pty holds output while it is paused, and reports the exit', async (t) => {
  const roll = await rollCall(t);
  const child = pty.spawn(node, [...flags, ...roll.args({ say: 'held' })], { cols: 80, rows: 24 });
  let text = '';
  child.onData((data) => {
    text += data;
  });
  child.pause();
  const exit = new Promise((resolve) => child.onExit(({ exitCode }) => resolve(exitCode)));
  const leader = await roll.find('leader');
  assert.equal(leader.pid, child.pid);
  await roll.assertAlive('leader');
  assert.equal(text, '');
  child.resume();
  await until(() => text.includes('held'));
  leader.socket.destroy();
  assert.equal(await exit, 99);
});
