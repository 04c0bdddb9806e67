import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { test } from 'node:test';
import { descendants, findProcesses, listProcesses, processInfo, protectedPids } from 'procguard';
import { untilGone } from '../helpers/processes.mjs';
import { AWKWARD_ARGUMENTS, outcomeOf, pidsOf, startUnguarded } from './support/children.mjs';
import { node, windows } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

test('a process is described alike on its own and in the listing', async (t) => {
  const roll = await rollCall(t);
  const before = Date.now();
  const { pid } = await startUnguarded(roll, {}, { extra: AWKWARD_ARGUMENTS });
  const self = await processInfo(process.pid);
  const listed = (await listProcesses({ details: true })).find((info) => info.pid === pid);
  const single = await processInfo(pid);

  for (const info of [listed, single]) {
    assert.equal(info.ppid, process.pid);
    assert.deepEqual(info.argv, [node, ...roll.args({}), ...AWKWARD_ARGUMENTS]);
    assert.equal(realpathSync.native(info.executable), realpathSync.native(node));
    assert.ok(info.startedAt > before - 2000 && info.startedAt < Date.now() + 2000);
    assert.ok(info.rssBytes > 2 ** 20, `${info.rssBytes} bytes`);
    if (windows) assert.match(info.userSid, /^S-1-\d+(-\d+)+$/);
    assert.deepEqual([info.uid, info.userSid], [process.getuid?.(), self.userSid]);
  }
  assert.equal(listed.name, single.name);
  assert.deepEqual(listed.identity, single.identity);
});

test('a pid that nobody has is nobody', async () => {
  assert.equal(await processInfo(2 ** 31 - 4), undefined);
  if (windows) assert.equal(await processInfo(process.pid + 1), undefined);
});

test('descendants come parents first, and leave out other trees', async (t) => {
  const roll = await rollCall(t);
  const shape = { children: [{ name: 'child', children: [{ name: 'grandchild' }] }] };
  const [{ pid }] = await Promise.all([
    startUnguarded(roll, shape),
    startUnguarded(roll, { name: 'other' }),
  ]);
  assert.deepEqual(
    (await descendants(pid)).map((info) => info.pid),
    [(await roll.find('child')).pid, (await roll.find('grandchild')).pid],
  );
});

test('an orphan does not name its dead parent', async (t) => {
  const roll = await rollCall(t);
  const parent = await startUnguarded(roll, { children: [{ name: 'orphan' }], exitCode: 0 });
  await untilGone(parent.pid);
  const { pid } = await roll.find('orphan');
  assert.notEqual((await processInfo(pid)).ppid, parent.pid);
  assert.notEqual((await listProcesses()).find((info) => info.pid === pid).ppid, parent.pid);
});

test('a search finds a process by its arguments, and never the caller', async (t) => {
  const roll = await rollCall(t);
  const child = await startUnguarded(roll);
  const [, address] = roll.args({});
  const found = await findProcesses({ executable: node, argv: (argv) => argv.includes(address) });
  assert.deepEqual(pidsOf(found), [child.pid]);
  assert.ok(!pidsOf(await findProcesses({ executable: node })).includes(process.pid));
  assert.ok(protectedPids().has(process.pid) && protectedPids().has(process.ppid));
  child.kill();
  await once(child, 'exit');
});

test('arguments are read without the query for them too', async () => {
  const script = `require('procguard').processInfo(process.pid).then(({ argv }) =>
    console.log(JSON.stringify(argv.slice(3))))`;
  const env = { ...process.env, PROCGUARD_DISABLE: 'command-line-query' };
  const { stdout } = await outcomeOf(spawn(node, ['-e', script, ...AWKWARD_ARGUMENTS], { env }));
  assert.deepEqual(JSON.parse(stdout), AWKWARD_ARGUMENTS);
});
