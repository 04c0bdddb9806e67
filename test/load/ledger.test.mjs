import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { identify } from 'procguard';
import { expect, test } from 'vitest';
import { untilGone } from '../helpers/processes.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';
import { isolated, onLinux } from '../identity/scenario.mjs';
import { deadIdentity, namesOf, scratchLedger, start } from '../ledger/helpers.mjs';
import { setUp } from '../ledger/launching.mjs';

// Work is counted in calls of read(2), which the load of the machine does not change.
async function stopDaemons({ input, openLedger, identify, childProcess, fs }) {
  const ledger = openLedger({ dir: input.dir, owner: 'project' });
  const reads = () => Number(/syscr: (\d+)/.exec(fs.readFileSync('/proc/self/io', 'utf8'))[1]);
  const results = [];
  for (const count of input.counts) {
    const script = `for _ in $(seq ${count}); do setsid sleep 600 >/dev/null 2>&1 & echo $!; done`;
    const pids = String(childProcess.execSync(script)).trim().split('\n').map(Number);
    await Promise.all(
      pids.map((pid) => ledger.record(`${pid}`, identify(pid, { followExec: true }))),
    );

    const marks = [reads()];
    const ticker = setInterval(() => marks.push(reads()), 1);
    const { stopped } = await ledger.stop();
    clearInterval(ticker);
    marks.push(reads());
    const turns = marks.slice(1).map((mark, index) => mark - marks[index]);
    // Each mark takes two reads of its own.
    const total = marks.at(-1) - marks[0] - 2 * turns.length;
    results.push({ stopped: stopped.length, total, busiestTurn: Math.max(...turns) });
  }
  return results;
}

onLinux('a stop of many records', () => {
  test('costs in proportion to them, and lets the event loop turn', async (context) => {
    const input = { dir: scratchDirectory(context), counts: [30, 300] };
    const [few, many] = await isolated(context, stopDaemons, { input });
    expect([few.stopped, many.stopped]).toEqual(input.counts);
    expect(many.total).toBeLessThan(15 * few.total);
    expect(many.busiestTurn).toBeLessThan(many.total / 2);
  });
});

test('of 20 processes that ensure a daemon one starts it, over a stale record, and it outlives them', async (context) => {
  const { ledger, caller, starts } = setUp(context);
  await ledger.record('daemon', await deadIdentity(context));
  const callers = Array.from({ length: 20 }, () => caller());
  await Promise.all(
    callers.map(({ stdout }) => once(stdout, 'readable').then(() => stdout.read())),
  );
  for (const { stdin } of callers) stdin.end();
  const answers = await Promise.all(callers.map(({ stdout }) => text(stdout)));
  await untilGone(...callers.map(({ pid }) => pid));
  const [pid, ...others] = starts();
  expect(others).toEqual([]);
  expect(answers.toSorted()).toEqual([...Array(19).fill(`attached ${pid}\n`), `started ${pid}\n`]);
  expect(await ledger.list()).toMatchObject([{ status: 'same', identity: { pid } }]);
});

test('writers killed at random points lose no record and leave no stuck lock', async (context) => {
  const { ledger, dir, problems } = scratchLedger(context);
  const acknowledged = [];
  const writeAndDie = async (prefix, lifetime) => {
    const writer = start(context, process.execPath, [fixture('ledger/writer.mjs'), dir, prefix]);
    writer.stdout.on('data', (lines) => acknowledged.push(...`${lines}`.trim().split('\n')));
    await once(writer.stdout, 'data');
    await delay(lifetime);
    writer.kill('SIGKILL');
    await once(writer, 'close');
    expect(writer.signalCode === 'SIGKILL' || process.platform === 'win32').toBe(true);
  };
  const lifetimes = fc.array(fc.integer({ min: 0, max: 40 }), { minLength: 4, maxLength: 4 });
  for (const [round, four] of fc.sample(lifetimes, { seed: 1, numRuns: sized(2, 8) }).entries()) {
    await Promise.all(four.map((lifetime, index) => writeAndDie(`${round}.${index}`, lifetime)));
    const names = namesOf(await ledger.list());
    expect(names).toEqual(expect.arrayContaining(['contended', ...acknowledged]));
    expect(problems).toEqual([]);
  }
  await ledger.record('contended', identify(process.pid));
  expect((await ledger.prune()).failures).toEqual([]);
  expect(namesOf(await ledger.list())).toEqual(['contended']);
  expect(readdirSync(join(dir, 'locks'))).toEqual([]);
});
