// Whatever goes wrong, the result is true and no tree is left unguarded.
import { once } from 'node:events';
import {
  chmodSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { openLedger } from 'procguard/ledger';
import { describe, expect, test } from 'vitest';
import { encodeFrame, Kind } from '../../lib/steward/frames.js';
import { parentOf } from '../gauntlet/inspect.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { need, needTwoUsers } from '../helpers/requirements.mjs';
import { isFullRun } from '../helpers/tiers.mjs';
import { elsewhere, onLinux } from '../identity/scenario.mjs';
import { DIALOGUE, folderOf, listed, printed, scratchLedger, sh } from './helpers.mjs';

async function running(context, script = DIALOGUE, options = {}) {
  const { ledger, scratch, problems } = scratchLedger(context);
  const job = await ledger.startJob('job', ...sh(script, options));
  await printed(job, 'one');
  const steward = (await listed(ledger, 'job')).keeper.identity.pid;
  return { ledger, scratch, problems, job, steward, folder: await folderOf(ledger, 'job') };
}

async function ended(context) {
  const parts = await running(context);
  await parts.job.write('two\n');
  await untilGone(parts.steward);
  await parts.job.result;
  return parts;
}

function editRecord({ dir }, edit) {
  const [owner] = readdirSync(join(dir, 'jobs'));
  const file = join(dir, 'jobs', owner, readdirSync(join(dir, 'jobs', owner))[0]);
  writeFileSync(file, edit(readFileSync(file, 'utf8')));
}

onLinux('a keeper that is killed', () => {
  test.for(['the steward', 'the keeper', 'both'])('%s', async (who, context) => {
    const script = 'sleep 600 & echo "<$!>"; echo one; wait';
    const { ledger, job, steward } = await running(context, script);
    const members = [job.pid, Number((await printed(job, /<\d+>/)).slice(1, -1))];
    const keeper = parentOf(job.pid);
    if (who === 'both') process.kill(keeper, 'SIGSTOP');
    if (who !== 'the keeper') process.kill(steward, 'SIGKILL');
    if (who !== 'the steward') process.kill(keeper, 'SIGKILL');
    const truth = { ok: false, outcome: 'aborted', exitCode: null, stdout: job.read().text };
    for (const one of [job, await ledger.attach('job')]) {
      expect(await one.result).toMatchObject(truth);
      expect((await one.result).reason).toMatch(/keeper was killed/);
    }
    await untilGone(...members, keeper, steward);
  });

  test('before a restart of the machine', async (context) => {
    const { ledger, job, steward } = await running(context);
    process.kill(steward, 'SIGKILL');
    await job.result;
    const boot = job.identity.scope.split('/')[0];
    editRecord(ledger, (json) => json.replaceAll(boot, '00000000-0000-4000-8000-000000000000'));
    const { reason, stdout } = await (await ledger.attach('job')).result;
    expect([reason, stdout]).toEqual([expect.stringMatching(/machine has restarted/), 'one\n']);
  });
});

onLinux('a job that is on its way out', () => {
  const DEAF = `trap '' TERM; echo one; exec sleep 600`;

  test.for(['its lease', 'a killed keeper'])(
    'for %s is waited for, and starts afresh',
    async (cause, context) => {
      const options = { lease: 0, gracePeriod: 500 };
      const { ledger, job, steward, folder } = await running(context, DEAF, options);
      if (cause === 'a killed keeper') process.kill(steward, 'SIGKILL');
      job.detach();
      await until(
        () => !isAlive(steward) || readFileSync(join(folder, 'journal')).includes('lease'),
      );
      const next = await ledger.startJob('job', ...sh(DEAF, options));
      expect([next.action, isAlive(job.pid)]).toEqual(['started', false]);
    },
  );

  test('for a stop is not blamed on its lease', async (context) => {
    const { ledger, job, steward } = await running(context, DEAF, { lease: 0, gracePeriod: 300 });
    job.stop();
    job.detach();
    await untilGone(steward);
    expect((await (await ledger.attach('job')).result).reason).toBe('sh was aborted');
  });

  test('for an abort during its start does not run on', async (context) => {
    const { ledger } = scratchLedger(context);
    const controller = new AbortController();
    const starting = ledger.startJob('job', ...sh('sleep 600', { signal: controller.signal }));
    setImmediate(() => controller.abort(new Error('never mind')));
    const said = await starting.then(async (job) => (await job.result).reason, String);
    expect(said).toMatch(/never mind/);
  });
});

onLinux('a keeper that does not take the lease', () => {
  // No outside event falls reliably between the record and the lease, so the question is intercepted.
  async function startWithTrouble({ core, openLedger, fs, isAlive, codeOf, input }) {
    const { dir, owner, face, trouble, setLease } = input;
    const [ledger, addon, gate] = [openLedger({ dir, owner }), core.addon(), `${dir}.gate`];
    const record = () => {
      const names = fs.readdirSync(dir, { recursive: true });
      return JSON.parse(fs.readFileSync(`${dir}/${names.find((name) => name.endsWith('.json'))}`));
    };
    let leader;
    const askOverLine = (line, frame) => {
      if (frame.readUInt32LE(4) !== setLease) return addon.askOverLine(line, frame);
      const { identity, keeper } = record();
      leader = identity.pid;
      if (trouble === 'silence') return undefined;
      fs.writeFileSync(gate, '');
      const sleeper = new Int32Array(new SharedArrayBuffer(4));
      while (isAlive(keeper.identity.pid)) Atomics.wait(sleeper, 0, 0, 5);
      return addon.askOverLine(line, frame);
    };
    core.addon = () => Object.create(addon, { askOverLine: { value: askOverLine } });
    const [file, args] = ['sh', ['-c', 'until [ -e "$0" ]; do sleep 0.01; done; exit 3', gate]];
    const code = await codeOf(() =>
      face === 'ensure' ? ledger.ensure('it', { file, args }) : ledger.startJob('it', file, args),
    );
    return { code, leader, isAlive: isAlive(leader) };
  }

  async function start(context, face, trouble) {
    const { ledger, dir } = scratchLedger(context);
    const input = { dir, owner: ledger.owner, face, trouble, setLease: Kind.setLease };
    return { ledger, outcome: await elsewhere(startWithTrouble, { input }) };
  }

  test.for(['startJob', 'ensure'])('fails %s, and the tree is stopped', async (face, context) => {
    const { ledger, outcome } = await start(context, face, 'silence');
    const code = 'ERR_PROCGUARD_START_FAILED';
    expect(outcome).toEqual({ code, leader: expect.any(Number), isAlive: false });
    expect([await ledger.attach('it'), readdirSync(join(ledger.dir, 'keepers'))]).toEqual([
      undefined,
      [],
    ]);
  });

  test.for(['startJob', 'ensure'])('fails no %s whose tree has ended', async (face, context) => {
    const { ledger, outcome } = await start(context, face, 'end');
    expect(outcome).toEqual({ code: 'no error', leader: expect.any(Number), isAlive: false });
    expect((await listed(ledger, 'it')).status).toBe('gone');
  });
});

onLinux('a keeper that is suspended for long', () => {
  test('is attached to and asked again once it goes on', async (context) => {
    need(context, isFullRun, 'it takes ten seconds');
    const { ledger, job, steward } = await running(context);
    process.kill(steward, 'SIGSTOP');
    expect(job.signalTree('SIGCONT')).toBe(false);
    const late = await ledger.attach('job');
    process.kill(steward, 'SIGCONT');
    expect([late.read().text, job.signalTree('SIGCONT')]).toEqual(['one\n', true]);
    await job.write('two\n');
    expect((await late.result).stdout).toBe('one\ngot two\n');
  });
});

describe('files', () => {
  test('that are gone take nothing from what a host has heard', async (context) => {
    const { ledger, folder } = await running(context, DIALOGUE, { mergeOutput: false });
    const job = await ledger.attach('job');
    rmSync(folder, { recursive: true });
    await job.write('two\n');
    expect((await job.result).stdout).toBe('one\ngot two\n');
  });

  test('are private, bounded, and hold nothing of the environment', async (context) => {
    const env = { PATH: process.env.PATH, TOKEN: 'hunter2' };
    const options = { env, maxOutput: 10_000 };
    const { ledger, folder } = await running(context, 'seq 100000; echo one; cat', options);
    const paths = readdirSync(ledger.dir, { recursive: true }).map((name) =>
      join(ledger.dir, name),
    );
    const files = paths.filter((path) => statSync(path).isFile());
    expect([folder, ...files].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
    expect(files.filter((file) => readFileSync(file).includes('hunter2'))).toEqual([]);
    expect(statSync(join(folder, 'output')).size).toBe(512 + 20_000);
  });

  test.for([
    ['cut in its last line', (text) => text.trimEnd().slice(0, -9), /damaged/],
    ['overwritten', () => '{"at":1,"cursor":0,"exit":{"code":"0"}}\n', /damaged/],
    ['emptied', () => '', /killed/],
  ])('a journal that is %s invents no result', async ([, damage, reason], context) => {
    const { ledger, folder } = await ended(context);
    const journal = join(folder, 'journal');
    writeFileSync(journal, damage(readFileSync(journal, 'utf8')));
    const result = await (await ledger.attach('job')).result;
    expect(result).toMatchObject({ ok: false, outcome: 'aborted', stdout: 'one\ngot two\n' });
    expect(result.reason).toMatch(reason);
  });

  test('a journal in another spelling reads the same', async (context) => {
    const { ledger, folder, job } = await ended(context);
    const journal = join(folder, 'journal');
    writeFileSync(journal, `\ufeff${readFileSync(journal, 'utf8').replaceAll('\n', ' \r\n')}`);
    expect(await (await ledger.attach('job')).result).toEqual(await job.result);
  });

  test.for([
    ['cut short', (file) => truncateSync(file, 515)],
    ['overwritten', (file) => writeFileSync(file, Buffer.alloc(600, 'x'))],
    ['deleted', (file) => rmSync(file)],
  ])('output that is %s counts as missed', async ([, damage], context) => {
    const { ledger, folder } = await ended(context);
    damage(join(folder, 'output'));
    const job = await ledger.attach('job');
    expect(job.read()).toEqual({ text: '', cursor: 12, missedBytes: 12 });
    expect(await job.result).toMatchObject({ exitCode: 3, droppedBytes: 12 });
  });

  test.for([
    ['newer', (json) => json.replace('"version": 1', '"version": 2')],
    ['damaged', (json) => json.slice(0, 100)],
    ['damaged', (json) => json.replace(/"id": "\w+"/, '"id": "../records"')],
  ])('a record that is %s is an error, and is left as it is', async ([kind, edit], context) => {
    const { ledger, job, problems } = await running(context);
    editRecord(ledger, edit);
    for (const call of [() => ledger.attach('job'), () => ledger.startJob('job', 'true')]) {
      await expect(call()).rejects.toThrow(/cannot be used/);
    }
    expect([await ledger.list(), problems[0].kind]).toEqual([[], kind]);
    await ledger.prune();
    expect(readdirSync(join(ledger.dir, 'keepers'))).toHaveLength(1);
    await job.stop();
  });

  test('with the ledger deleted, a host goes on, and the lease still holds', async (context) => {
    const { ledger, job, steward } = await running(context, 'echo one; exec cat', { lease: 0 });
    rmSync(ledger.dir, { recursive: true });
    await job.write('two\n');
    await printed(job, 'two');
    expect([job.tree().length, await ledger.attach('job')]).toEqual([1, undefined]);
    job.detach();
    await untilGone(job.pid, steward);
  });

  test('a path that is too long for a socket does no harm', async (context) => {
    const dir = join(scratchLedger(context).scratch, 'long'.repeat(60));
    const ledger = openLedger({ dir, owner: 'project' });
    (await ledger.startJob('job', ...sh(DIALOGUE))).detach();
    const job = await ledger.attach('job');
    expect(job.tree()).toHaveLength(1);
    await job.write('two\n');
    expect((await job.result).stdout).toBe('one\ngot two\n');
  });
});

onLinux('the socket', () => {
  const lie = Buffer.concat([
    encodeFrame(Kind.welcome, [1, 0, 0], '0'.repeat(24)),
    encodeFrame(Kind.event, [0, 1], '{"at":1,"cursor":0,"exit":{"code":0}}'),
  ]);

  test.for([
    ['nobody', undefined],
    ['a stranger who lies', lie],
    ['a stranger who babbles', Buffer.alloc(100, 0xff)],
  ])(
    'with %s on its path, the files are read and the job can be stopped',
    async ([, reply], context) => {
      const { ledger, job, folder } = await running(context);
      job.detach();
      rmSync(join(folder, 'socket'));
      if (reply) {
        const server = createServer((socket) =>
          socket
            .on('error', () => {})
            .resume()
            .end(reply),
        );
        await once(server.listen(join(folder, 'socket')), 'listening');
        context.onTestFinished(() => void server.close());
      }
      const blind = await ledger.attach('job');
      expect([blind.read().text, blind.pid, isAlive(job.pid)]).toEqual(['one\n', job.pid, true]);
      expect(blind.tree().map(({ pid }) => pid)).toEqual([job.pid]);
      await expect(blind.write('x')).rejects.toMatchObject({ code: 'EPIPE' });
      expect(() => blind.release()).toThrow(
        expect.objectContaining({ code: 'ERR_PROCGUARD_UNREADABLE' }),
      );
      expect((await blind.stop()).stopped).toMatchObject([{ pid: job.pid }]);
      expect((await blind.result).reason).toMatch(/keeper was asked to end/);
    },
  );

  test('a host without the key is told nothing, and does not hold the lease', async (context) => {
    const { ledger, job, folder } = await running(context);
    job.detach();
    writeFileSync(join(folder, 'keys'), 'wrong wrong');
    const blind = await ledger.attach('job');
    await expect(blind.write('x')).rejects.toMatchObject({ code: 'EPIPE' });
    await context.expect
      .poll(async () => (await listed(ledger, 'job')).job.leaseLeft)
      .toBeGreaterThan(0);
  });

  test('another user reaches neither it nor the ledger', async (context) => {
    needTwoUsers(context);
    const { ledger, scratch, folder } = await running(context);
    for (const directory of [scratch, ledger.dir, join(ledger.dir, 'keepers')])
      chmodSync(directory, 0o755);
    const scenario = async ({ openLedger, codeOf, core, input: { dir, socket } }) => {
      const { connect } = core.net();
      process.setuid('nobody');
      return [
        await codeOf(() => openLedger({ dir, owner: 'project' }).attach('job')),
        await new Promise((resolve) =>
          connect(socket, resolve).on('error', ({ code }) => resolve(code)),
        ),
      ];
    };
    const input = { dir: ledger.dir, socket: join(folder, 'socket') };
    expect(await elsewhere(scenario, { input })).toEqual(['ERR_PROCGUARD_LEDGER', 'EACCES']);
  });
});
