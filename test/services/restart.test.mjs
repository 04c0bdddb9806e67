import { once } from 'node:events';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { identify } from 'procguard';
import { defineServices } from 'procguard/ledger';
import { expect, test, vi } from 'vitest';
import { parseEnvironment } from '../../lib/services/environment.js';
import { needProgram } from '../helpers/requirements.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { filesIn, scratchLedger, start, startDaemon } from '../ledger/helpers.mjs';
import { setUp } from './helpers.mjs';

const environOf = ({ pid }) => readFileSync(`/proc/${pid}/environ`, 'utf8');
const ready = ({ identity }) => environOf(identity) !== '';
const passEnv = { started: [], failures: [{ reason: expect.stringContaining('pass `env`') }] };

onLinux('a restarted service', () => {
  const env = { DATA: '/srv/données', SECRET: 'made-up=1\n2', EMPTY: '' };
  const spelled = 'DATA=/srv/données\0SECRET=made-up=1\n2\0EMPTY=\0';

  test.for(['recorded', 'supplied'])(
    "that was %s has its own environment, and nothing of the caller's",
    async (how, context) => {
      const { ledger, scratch, services, run, restart } = setUp(context);
      // Node names such a channel in the environment, where it means nothing after a restart.
      const old = await run(['serve'], { env, stdio: ['pipe', 'pipe', 'pipe', 'ipc'] });
      if (how === 'recorded') await ledger.record('web', old.identity);
      vi.stubEnv('NODE_V8_COVERAGE', scratch);
      context.onTestFinished(() => vi.unstubAllEnvs());

      const sweep = await services.stop({ pids: [old.pid] });
      const report = await restart(sweep, { ready });
      expect(report.started.map(environOf)).toEqual([spelled]);
      const shown = inspect([sweep, report], { depth: null, showHidden: true });
      expect(shown + JSON.stringify([sweep, filesIn(scratch)])).not.toMatch(/made-up|needsEnv/);
    },
  );

  test('needs `env` if the sweep was serialized, and then has just that', async (context) => {
    const { services, run, restart } = setUp(context);
    const { pid } = await run(['serve']);
    const sweep = JSON.parse(JSON.stringify(await services.stop({ pids: [pid] })));
    expect(await restart(sweep)).toMatchObject(passEnv);
    expect((await restart(sweep, { env, ready })).started.map(environOf)).toEqual([spelled]);
  });

  // It covers the arguments and one byte more, which leaves what still looks like a variable.
  const OVERFLOW = `open(M, '+<', '/proc/self/mem'); open(S, '/proc/self/stat'); @f = split(' ', <S>);
    sysseek(M, $f[47], 0); syswrite(M, 'x' x ($f[48] - $f[47] + 1));`;
  test.for([
    [
      'Redis',
      'redis-server',
      ['--port', '0', '--unixsocket', 's', '--save', ''],
      /ready to accept/i,
    ],
    ['Perl', 'perl', ['-e', '$| = 1; $0 = "app"; print "up"; sleep 100'], /up/],
    ['an unpadded title', 'perl', ['-e', `$| = 1; ${OVERFLOW} print "up"; sleep 100`], /up/],
  ])('needs `env` if %s wrote over it', async ([, program, args, greeting], context) => {
    needProgram(context, program);
    const { ledger, scratch: cwd } = scratchLedger(context);
    const isUp = () => greeting.test(readFileSync(join(cwd, 'log'), 'utf8'));
    const launch = { args, cwd, log: join(cwd, 'log'), env: { ...env, PATH: process.env.PATH } };
    const { record } = await ledger.ensure('web', { ...launch, file: program, ready: isUp });
    const executable = realpathSync(`/proc/${record.identity.pid}/exe`);
    const kinds = { daemon: { args: () => true, restartable: true } };
    const services = defineServices({ executable, kinds, ledger });

    expect((await services.stop({ dryRun: true })).stopped).toMatchObject([{ needsEnv: true }]);
    expect(await services.restart(await services.stop())).toMatchObject(passEnv);
    expect(await ledger.list()).toEqual([]);
  });

  test.for([
    ['it', false],
    ['something quicker', true],
  ])('has all its holders, if %s brought it back', async ([, isQuicker], context) => {
    const { ledger, script, services, restart } = setUp(context);
    const holders = [identify(process.pid), (await startDaemon(context)).identity];
    const launch = { file: process.execPath, args: [script, 'serve'], ready };
    await ledger.ensure('web', { ...launch, holder: holders });
    const sweep = await services.stop();
    if (isQuicker) await ledger.ensure('web', { ...launch, holder: holders[0] });
    expect((await restart(sweep)).running).toHaveLength(Number(isQuicker));
    expect(await ledger.list()).toMatchObject([{ status: 'same', holders }]);
  });

  test('may have been recorded as the shim that executed it', async (context) => {
    const { ledger, script, pidFile, services } = setUp(context);
    const args = ['-c', 'echo; read _; exec "$@"', 'shim', process.execPath, script, 'serve'];
    const shims = [start(context, 'sh', args), start(context, 'sh', args)];
    const greetings = () => Promise.all(shims.map(({ stdout }) => once(stdout, 'data')));
    await greetings();
    await ledger.record('web', identify(shims[0].pid));
    writeFileSync(pidFile, JSON.stringify(identify(shims[1].pid)));
    for (const { stdin } of shims) stdin.write('\n');
    await greetings();
    const command = [process.execPath, script, 'serve'];
    expect((await services.stop()).stopped).toMatchObject(
      shims.map(({ pid }) => ({ pid, command })),
    );
  });
});

test('any environment is read back as it was', () => {
  const text = fc.string({ unit: 'grapheme' }).filter((value) => !value.includes('\0'));
  const name = text.filter((value) => value !== '' && !value.includes('='));
  const property = fc.property(fc.dictionary(name, text), (env) => {
    const block = Object.entries(env).map(([key, value]) => `${key}=${value}\0`);
    expect(Object.entries(parseEnvironment(Buffer.from(block.join(''))))).toEqual(
      Object.entries(env),
    );
  });
  fc.assert(property, { seed: 1 });
});

test.for([
  ['A=1\0A=2\0', { A: '1' }],
  ['PROCGUARD_TREE_1_2=1\0', {}],
  ['\0\0\0A=1\0', undefined],
  ['PATH=/bin\0/usr/bin\0', undefined],
  ['A=1\0B=  ', undefined],
  ['A=\xe9\0', undefined],
])('the block %j reads as %j', ([block, expected]) => {
  expect(parseEnvironment(Buffer.from(block, 'latin1'))).toEqual(expected);
});
