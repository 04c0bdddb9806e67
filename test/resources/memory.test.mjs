// What counts as memory, by each way of reading it.
import { join } from 'node:path';
import { run } from 'procguard';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';
import { elsewhere, isolated, onLinux, shell } from '../identity/scenario.mjs';
import { compile } from '../identity/specimens.mjs';
import { UNPRIVILEGED } from '../ports/network.mjs';
import { hog, MIB, script } from './hog.mjs';
import { expectBetween, fileOnDisk, start } from './support.mjs';

/** The MiB of each tree, once all its processes have had their say. */
async function measureEach({ input, spawn }) {
  const mebibytes = {};
  for (const { name, command, sayings, file } of input) {
    const child = spawn(...command, { env: { ...process.env, MAPPED: file } });
    let said = '';
    await new Promise((resolve) => {
      child.stdout.on('data', (text) => {
        said += text;
        if (said.split('\n').length > sayings) resolve();
      });
    });
    mebibytes[name] = (await child.usage()).memoryBytes / 2 ** 20;
    await child.stop({ gracePeriod: 0 });
  }
  return mebibytes;
}

async function expectMemory(kinds, measure, firstSteps = '') {
  const input = kinds.map(([name, steps, sayings, , file]) => {
    return { name, command: hog(`${firstSteps} ${steps} say stay`.trim()), sayings, file };
  });
  const measured = await measure(input);
  const isWrong = ([name, , , expected]) => !(Math.abs(measured[name] - expected) < 3);
  expect(kinds.filter(isWrong).map(([name]) => [name, measured[name]])).toEqual([]);
}

const runEach = async ({ input, run }) => {
  const results = [];
  for (const [command, resources] of input) results.push(await run(...command, { resources }));
  return results.map(({ ok, cleanup, usage }) => ({ ok, ...cleanup, ...usage }));
};

onLinux('memory', () => {
  test.for([
    ['the summary of its pages', '', ''],
    ['its mappings, as before Linux 5.3', 'smaps-rollup', ''],
    ['its sizes, if its pages cannot be read', '', 'undumpable'],
  ])('is what the kernel cannot drop, by %s', async ([, off, firstSteps], context) => {
    const onDisk = fileOnDisk(context, 16);
    const tmpfs = scratchDirectory(context);
    const onTmpfs = join(tmpfs, 'file');
    const kinds = [
      ['a mapped file', 'map', 1, 0, onDisk],
      ['copies of its pages', 'map write', 1, 16, onDisk],
      ['a file on a tmpfs', 'map', 1, 16, onTmpfs],
      ['a shared segment', 'share=16 fork=2 write', 3, 16],
      ['inherited pages', 'hold=16 fork=2', 3, 16],
      ['pages lent by vfork', 'hold=16 vfork', 1, 16],
      ...(firstSteps ? [] : [['lazily freed pages', 'hold=16 lazily-free', 1, 0]]),
    ];
    const mount = `mount -t tmpfs none '${tmpfs}' && truncate -s 16M '${onTmpfs}' && exec "$@"`;
    const options = { via: [...shell(mount), ...UNPRIVILEGED], env: { PROCGUARD_DISABLE: off } };
    const measure = (input) => isolated(context, measureEach, { ...options, input });
    await expectMemory(kinds, measure, firstSteps);
  });

  test('is not doubled between vfork and exec where kcmp is denied', async () => {
    const kinds = [
      ['lent', 'hold=16 vfork', 1, 16],
      ['inherited', 'hold=16 fork=1', 2, 16],
      ['copied', 'hold=16 fork=1 write', 2, 32],
    ];
    const via = [compile('cc', ['test/resources/fixtures/deny-kcmp.c'])];
    await expectMemory(kinds, (input) => elsewhere(measureEach, { input, via }));
  });
});

onLinux('a cap on memory', () => {
  const resources = { memoryBytes: 24 * MIB };

  test('spares the reader of a larger file, whose peak is small too', async (context) => {
    const env = { MAPPED: fileOnDisk(context, 64) };
    const { ok, usage } = await run(...hog('map pause=300'), { env, resources });
    expect(ok).toBe(true);
    expect(usage.peakMemoryBytes).toBeLessThan(resources.memoryBytes);
  });

  test.for(['', 'pagemap'])(
    'spares workers that map and drop one segment, with "%s" disabled',
    async (off) => {
      const workers = `share=48 fork=3 flicker=${sized(700, 5000)} reap reap reap`;
      const input = [[hog(workers), { memoryBytes: 50 * MIB }]];
      const [result] = await elsewhere(runEach, { input, env: { PROCGUARD_DISABLE: off } });
      expect(result.ok).toBe(true);
      expect(result.peakMemoryBytes).toBeLessThan(50 * MIB);
    },
  );

  test.for([
    ['a segment that workers map and drop', hog('share=32 fork=3 flicker=100000')],
    ['a segment of which each worker fills a part', hog('fill-together=32 stay')],
    ['a segment for each worker', hog('fork=3 share=8 stay')],
    ['workers that keep allocating', script('for i in 1 2 3; do $0 grow=500 stay & done; wait')],
  ])('kills for %s', async ([, command]) => {
    const { cleanup } = await run(...command, { resources });
    expect(cleanup).toMatchObject({ exceeded: 'memoryBytes', survivors: [] });
  });

  test('kills for lazily freed pages once they are taken back', async (context) => {
    const steps = '$0 hold=16 lazily-free say ask write stay <&0 & read <&3; $0 hold=16 say stay';
    const child = start(context, script(steps), { resources, stdio: Array(4).fill('pipe') });
    await child.hear();
    child.stdio[3].write('\n');
    await child.hear();
    expectBetween((await child.usage()).memoryBytes / MIB, 15, 22);
    child.stdin.write('.');
    expect(await child.ended).toMatchObject({ exceeded: 'memoryBytes' });
  });

  test('kills members whose pages cannot be read, alone or together', async (context) => {
    const input = [
      [hog('undumpable hold=32 stay'), resources],
      [script('for i in 1 2; do $0 undumpable hold=16 stay & done; wait'), resources],
      [hog('undumpable share=32 stay'), resources],
    ];
    const results = await isolated(context, runEach, { input, via: UNPRIVILEGED });
    expect(results.map(({ exceeded }) => exceeded)).toEqual(Array(3).fill('memoryBytes'));
  });
});
