// A record is forgotten only once its process is known to have ended.
import { once } from 'node:events';
import { readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { checkIdentity, identify } from 'procguard';
import { expect, test } from 'vitest';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { denying } from '../identity/sandbox.mjs';
import { elsewhere, isolated, onLinux } from '../identity/scenario.mjs';
import { namesOf, recordFile, scratchLedger, start } from './helpers.mjs';

const SLEEPER = { file: 'sleep', args: ['100'] };
const OTHER_BOOT = '00000000-0000-4000-8000-000000000000';

function editRecord({ dir, owner }, name, change) {
  const file = recordFile(dir, owner, name);
  const record = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...record, ...change }));
}

async function tryToForget({ openLedger, identify, codeOf, input }) {
  const ledger = openLedger({ dir: input, owner: 'project' });
  const { dropped, failures } = await ledger.prune();
  return {
    prune: [dropped.length, failures.length],
    ensure: await codeOf(() => ledger.ensure('web', { file: 'sleep', args: ['100'] })),
    record: await codeOf(() => ledger.record('web', identify(process.pid))),
    survivors: (await ledger.stop()).survivors.length,
    statuses: (await ledger.list()).map(({ status }) => status),
  };
}

const KEPT = {
  prune: [0, 1],
  ensure: 'ERR_PROCGUARD_UNREADABLE',
  record: 'ERR_PROCGUARD_UNREADABLE',
  survivors: 1,
  statuses: ['unknown'],
};

onLinux('a recorded process', () => {
  test.for([
    ['now', () => {}],
    ['by 0.2.0', (ledger, identity) => editRecord(ledger, 'web', { identity })],
  ])('that executes another program is still it, if recorded %s', async ([, age], context) => {
    const { ledger } = scratchLedger(context);
    const shim = start(context, 'sh', ['-c', 'echo; read _; exec sleep 100']);
    await once(shim.stdout, 'data');
    const identity = identify(shim.pid);
    await ledger.record('web', identity);
    age(ledger, identity);
    shim.stdin.end('\n');
    await until(() => checkIdentity(identity) === 'different');

    expect(await ledger.prune()).toMatchObject({ dropped: [], failures: [] });
    expect(await ledger.list()).toMatchObject([{ status: 'same' }]);
    expect((await ledger.ensure('web', SLEEPER)).action).toBe('attached');
    expect((await ledger.stop('web')).stopped).toMatchObject([{ pid: shim.pid }]);
    expect([isAlive(shim.pid), await ledger.list()]).toEqual([false, []]);
  });

  test('can be stopped by its starter in a sandbox that hides the boot', async (context) => {
    const startAndStop = async ({ openLedger, identify, isAlive, input }) => {
      const ledger = openLedger({ dir: input, owner: 'project' });
      const launch = { file: 'sleep', args: ['100'], holder: identify(process.pid) };
      const { record } = await ledger.ensure('web', launch);
      const { action } = await ledger.ensure('web', launch);
      const { failures } = await ledger.prune();
      await ledger.stop('web');
      return [action, failures, isAlive(record.identity.pid), await ledger.list()];
    };
    const options = { via: denying('/boot_id'), input: scratchLedger(context).dir };
    expect(await isolated(context, startAndStop, options)).toEqual(['attached', [], false, []]);
  });

  test('is not forgotten by a sandbox that shares the ledger', async (context) => {
    const { ledger, dir } = scratchLedger(context);
    const record = await ledger.record('web', identify(start(context, 'sleep', ['100']).pid));
    expect(await isolated(context, tryToForget, { input: dir })).toEqual(KEPT);
    expect(await ledger.ensure('web', SLEEPER)).toEqual({ action: 'attached', record });
  });

  test('that a keeper holds is known to be alive in a sandbox too', async (context) => {
    const { ledger, dir } = scratchLedger(context);
    const { record } = await ledger.ensure('web', SLEEPER);
    await ledger.startJob('job', 'cat');
    const look = async ({ openLedger, input }) => {
      const ledger = openLedger({ dir: input, owner: 'project' });
      const job = await ledger.attach('job');
      await job.write('typed\n');
      return {
        prune: await ledger.prune(),
        action: (await ledger.ensure('web', { file: 'sleep', args: ['100'] })).action,
        job: [(await job.waitFor({ output: 'typed' })).met, job.tree()],
      };
    };
    expect(await isolated(context, look, { input: dir })).toEqual({
      prune: { dropped: [], stopped: [], failures: [], problems: [] },
      action: 'attached',
      job: ['output', []],
    });
    expect(await ledger.ensure('web', SLEEPER)).toEqual({ action: 'attached', record });
  });

  test('that a keeper held is known to have ended in a restarted container', async (context) => {
    const { dir } = scratchLedger(context);
    const ensure = async ({ openLedger, input }) => {
      const ledger = openLedger({ dir: input, owner: 'project' });
      return (await ledger.ensure('web', { file: 'sleep', args: ['100'] })).action;
    };
    for (const _ of [1, 2]) expect(await isolated(context, ensure, { input: dir })).toBe('started');
  });

  test('in a container is forgotten by the host only after it has ended', async (context) => {
    needNamespace(context);
    const isHost = readlinkSync('/proc/self/ns/pid') === 'pid:[4026531836]';
    need(context, isHost, 'this is itself a container');
    const { ledger, dir } = scratchLedger(context);
    const program = `
      const ledger = require('procguard/ledger').openLedger({ dir: process.argv[1], owner: 'project' });
      ledger.record('web', require('procguard').identify(process.pid)).then(() => console.log());
      process.stdin.resume();`;
    const container = start(context, ...inNamespace(process.execPath, ['-e', program, dir]));
    await once(container.stdout, 'data');
    expect(await elsewhere(tryToForget, { input: dir })).toEqual(KEPT);
    container.stdin.end();
    await once(container, 'exit');
    expect(namesOf((await ledger.prune()).dropped)).toEqual(['web']);
  });

  async function recordedUnder(context, scope, fields) {
    const { ledger, dir } = scratchLedger(context);
    await ledger.record('web', { ...identify(process.pid), scope });
    editRecord(ledger, 'web', fields);
    return { ledger, dir };
  }

  test.for([
    ['another Linux machine', `${OTHER_BOOT}/4026531836`, { machine: 'f'.repeat(32) }],
    ['a Mac', OTHER_BOOT, { machine: undefined }],
    ['Windows', 'win32:DESK', { machine: undefined }],
  ])('on %s is not forgotten', async ([, scope, fields], context) => {
    const { dir } = await recordedUnder(context, scope, fields);
    expect(await elsewhere(tryToForget, { input: dir })).toEqual(KEPT);
  });

  test('of an earlier boot of this machine is dropped', async (context) => {
    const { ledger } = await recordedUnder(context, `${OTHER_BOOT}/4026531836`, {});
    expect(namesOf((await ledger.prune()).dropped)).toEqual(['web']);
  });
});
