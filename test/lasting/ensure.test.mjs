// What `ensure` starts is held as a tree.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from 'procguard';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { LEAVES, pidsIn, placeFor } from '../stays/fixtures.mjs';
import { listed, scratchLedger } from './helpers.mjs';

const launchOf = (script, cwd, more) => ({
  file: 'sh',
  args: ['-c', script.replace('\n;', '\n: >ready;')],
  cwd,
  ready: () => existsSync(join(cwd, 'ready')),
  ...more,
});

onLinux('ensure', () => {
  test.for([
    ['stays', 'daemon', 'exec sleep 600'],
    ['forks and exits', 'job', 'exit 0'],
    ['becomes a shared program', 'shared', 'exit 0'],
  ])('what %s is started once, and stopped whole', async ([, left, ending], context) => {
    const [{ ledger }, { cwd, pidOf }] = [scratchLedger(context), placeFor(context)];
    const launch = launchOf(`${LEAVES[left]}\n; ${ending}`, cwd);
    const { record } = await ledger.ensure('it', launch);
    if (ending === 'exit 0') await untilGone(record.identity.pid);
    expect(await ledger.prune()).toMatchObject({ dropped: [], failures: [] });
    expect(await ledger.ensure('it', launch)).toEqual({ action: 'attached', record });
    expect(pidsIn((await ledger.stop('it')).stopped)).toContain(pidOf(left));
    expect([isAlive(pidOf(left)), await ledger.list()]).toEqual([false, []]);
    expect(readdirSync(join(ledger.dir, 'keepers'))).toEqual([]);
  });

  test('the workers of a daemon that crashes end before the next one starts', async (context) => {
    const [{ ledger }, { cwd, pidOf }] = [scratchLedger(context), placeFor(context)];
    const launch = launchOf(`trap '' TERM; ${LEAVES.job}\n; exec sleep 600`, cwd, {
      gracePeriod: 300,
    });
    const { pid } = (await ledger.ensure('it', launch)).record.identity;
    const worker = pidOf('job');
    process.kill(pid, 'SIGKILL');
    await untilGone(pid);
    const { action } = await ledger.ensure('it', { file: 'sleep', args: ['600'] });
    expect([action, isAlive(worker)]).toEqual(['started', false]);
  });

  test.for([
    [{ timeout: ONCE_READY }, 'sleep 600'],
    [{ resources: { processes: 5 } }, 'for i in $(seq 9); do sleep 600 & done; wait'],
  ])('%o holds', async ([limits, script], context) => {
    const { ledger } = scratchLedger(context);
    const { record } = await ledger.ensure('it', { file: 'sh', args: ['-c', script], ...limits });
    await untilGone(record.identity.pid, record.keeper.identity.pid);
    expect((await listed(ledger, 'it')).status).toBe('gone');
  });

  const ensuring = (dir, owner) => `require(${JSON.stringify(join(root, 'dist/ledger.js'))})
    .openLedger(${JSON.stringify({ dir, owner })}).ensure('inner', { file: 'sleep', args: ['600'] })`;

  test("a daemon's own daemon does not end with it", async (context) => {
    const { ledger, open, dir } = scratchLedger(context);
    const other = open('other');
    const script = `${ensuring(dir, 'other')}.then(() => { console.log('up'); setInterval(() => {}, 1e6); })`;
    const { record } = await ledger.ensure('outer', {
      file: process.execPath,
      args: ['-e', script],
    });
    await until(() => readFileSync(record.log, 'utf8') !== '');
    process.kill(record.identity.pid, 'SIGKILL');
    await untilGone(record.keeper.identity.pid);
    expect(isAlive((await listed(other, 'inner')).identity.pid)).toBe(true);
  });

  test('a run keeps it, as it does any daemon', async (context) => {
    const { ledger, dir } = scratchLedger(context);
    const { guard } = await run(process.execPath, ['-e', ensuring(dir, ledger.owner)]);
    const { status, identity } = await listed(ledger, 'inner');
    await guard.stop();
    expect([status, isAlive(identity.pid)]).toEqual(['same', false]);
  });
});
