// What becomes of a tree when its host is held up, or ends with no keeper to see to it.
import { describe, expect, test, vi } from 'vitest';
import { addonAlone } from '../helpers/binaries.mjs';
import { runHost, startHost } from '../helpers/hosts.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { product } from '../helpers/tiers.mjs';
import { elsewhere } from '../identity/scenario.mjs';
import { server } from './server.mjs';

vi.setConfig({ maxConcurrency: 6 });

const HOLDERS = {
  'a group': () => [{ containment: 'group' }],
  'a group whose event thread cannot act': () => [
    { containment: 'group' },
    undefined,
    'stops-at-exit',
  ],
  'no keeper': (context) => [{}, addonAlone(context)],
  'no addon': (context) => [{}, scratchDirectory(context)],
};
const ENDS = { 'process.exit()': 'SIGUSR2', SIGTERM: 'SIGTERM', 'running out of work': 'SIGALRM' };

async function endHost(context, way, { holder, end, options, before = '' }) {
  const subject = server(context, way);
  const [settings, binaries, disabled = ''] = HOLDERS[holder](context);
  const call = [...subject.command, { cwd: subject.cwd, stdio: 'ignore', ...settings, ...options }];
  const script = `const child = require('procguard').spawn(...${JSON.stringify(call)});
    process.on('SIGUSR2', () => { ${before}; process.exit(); }).on('SIGALRM', () => child.unref());
    console.log('up')`;
  const env = {
    ...process.env,
    PROCGUARD_DISABLE: disabled,
    ...(binaries && { PROCGUARD_BINARIES: binaries }),
  };
  const host = startHost(context, script, { env });
  await Promise.all([subject.ready(), host.printed(/up/)]);
  process.kill(host.pid, ENDS[end]);
  expect(await host.finished()).toMatchObject(end === 'SIGTERM' ? { signal: end } : { code: 0 });
  return subject.outcome();
}

describe.concurrent('an orderly end of the host', () => {
  test.for(product(Object.keys(HOLDERS), Object.keys(ENDS)))(
    'with %s, by %s, gives one SIGTERM and the time to act on it',
    async ([holder, end], context) => {
      const options = { gracePeriod: FOREVER };
      expect(await endHost(context, 'count', { holder, end, options })).toBe('asked 1');
    },
  );

  test.for(Object.keys(HOLDERS))('with %s asks nobody again', async (holder, context) => {
    const options = { gracePeriod: FOREVER };
    const how = { holder, end: 'process.exit()', options, before: 'child.kill()' };
    expect(await endHost(context, 'recount', how)).toBe('asked 1');
  });

  describe.for(['a group', 'no addon'])('with %s', { concurrent: true }, (holder) => {
    const end = 'process.exit()';

    test('waits for a bounded time, however long the grace period', async (context) => {
      const options = { gracePeriod: FOREVER };
      expect(await endHost(context, 'log', { holder, end, options })).toBe(false);
    });

    test("uses the guard's killSignal", async (context) => {
      const options = { gracePeriod: FOREVER, killSignal: 'SIGINT' };
      expect(await endHost(context, 'name', { holder, end, options })).toBe('SIGINT');
    });
  });
});

test.concurrent("a group's order holds at its host's end", async (context) => {
  const how = { holder: 'a group', end: 'SIGTERM', options: { gracePeriod: FOREVER } };
  expect(await endHost(context, 'help', how)).toBe('with its helper');
});

describe.concurrent('with no addon', () => {
  const withoutAddon = (context, scenario, input) =>
    elsewhere(scenario, { input, env: { PROCGUARD_BINARIES: scratchDirectory(context) } });
  const running = ({ run, input }) => run('sh', ...input);

  test('a leftover that floods is waited for, and is not ok when it is cut', async (context) => {
    const input = [['-c', 'yes &'], { gracePeriod: 600, maxOutput: 0 }];
    expect(await withoutAddon(context, running, input)).toMatchObject({
      ok: false,
      outputCut: true,
    });
  });

  test('an idle one is no failure', async (context) => {
    const input = [['-c', 'sleep 600 &'], { gracePeriod: FOREVER }];
    expect(await withoutAddon(context, running, input)).toMatchObject({ ok: true });
  });

  test('kill() waits for the leader', async (context) => {
    const subject = server(context, 'dawdle');
    const scenario = async ({ spawn, until, fs, input: [file, args, cwd] }) => {
      const child = spawn(file, args, { cwd });
      await until(() => fs.existsSync(`${cwd}/ready`));
      child.kill();
      return child.exited;
    };
    const status = await withoutAddon(context, scenario, [...subject.command, subject.cwd]);
    expect(status).toEqual({ code: 0, signal: null });
  });
});

test('with no addon, the warning of spawnSync says that its command is not guarded', (context) => {
  const env = { ...process.env, PROCGUARD_BINARIES: scratchDirectory(context) };
  const { stderr } = runHost(`require('procguard').spawnSync('true')`, { env });
  expect(stderr).toMatch(/PROCGUARD_FALLBACK.*spawnSync.*not guarded/);
  expect(stderr).not.toMatch(/'group'/);
});
