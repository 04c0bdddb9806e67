// Every function checks the guard's options alike, and none drops an option in silence.
import procguard from 'procguard';
import { GuardedStdioTransport } from 'procguard/mcp';
import { describe, expect, test } from 'vitest';
import { startScenario } from '../gauntlet/scenario.mjs';

const { exec, execSync, fork, guard, guardAll, probe, wrap } = procguard;
const faces = {
  ...Object.fromEntries(
    ['spawn', 'spawnSync', 'execFile', 'execFileSync', 'run', 'runSync'].map((name) => [
      name,
      (options) => procguard[name]('true', [], options),
    ]),
  ),
  exec: (options) => exec('true', options),
  execSync: (options) => execSync('true', options),
  fork: (options) => fork('absent.js', options),
  probe: (options) => probe('true', [], { ...options, parse: String }),
  guard: (options) => guard({ pid: undefined }, options),
  guardAll: (options) => guardAll(options)[Symbol.dispose](),
  wrap: (options) => wrap('true', [], options),
  mcp: (options) => new GuardedStdioTransport({ command: 'true', ...options }).start(),
};

describe.for(Object.keys(faces))('%s', (name) => {
  test.for([
    [{ stopOrder: 'children-first' }, /stopOrder.*'parents-first', 'together'/],
    [{ spare: true }, /spare.*object/],
    [{ spare: { daemon: true } }, /spare.*only shared, daemons, programs.*'daemon'/],
    [{ spare: { daemons: 'yes' } }, /spare\.daemons.*boolean/],
    [{ spare: { programs: 'tmux' } }, /spare\.programs.*Array/],
    [{ spare: { programs: ['/usr/bin/tmux'] } }, /spare\.programs\[0\].*no directory/],
    [{ spare: { programs: ['a', 'b\0'] } }, /spare\.programs\[1\].*null bytes/],
    [{ spare: { programs: Array(1001).fill('a') } }, /spare\.programs\.length.*1000/],
    [{ resources: { memory: 1 } }, /resources.*only memoryBytes/],
    [{ resources: { cpuMs: 0 } }, /resources\.cpuMs.*positive/],
  ])('refuses %#', async ([options, message]) => {
    await expect(async () => faces[name](options)).rejects.toThrow(message);
  });
});

/** The warnings of a fresh process that makes each call twice. */
function warningsOf(context, calls, options) {
  const scenario = async ({ procguard, calls, report }) => {
    const warnings = [];
    process.on('warning', ({ code, message }) => warnings.push(`${code} ${message}`));
    for (const [name, options] of [...calls, ...calls]) {
      const command = name === 'guard' ? [{ pid: undefined }] : ['true', []];
      const made = await procguard[name](...command, { parse: String, ...options });
      await made.ended;
    }
    setImmediate(() => report({ warnings }));
  };
  return startScenario(context, { calls }, scenario, options).next('warnings');
}

const naming = (...words) => expect.stringMatching(new RegExp(words.join('.*')));
const ignored = (...words) => naming('^PROCGUARD_IGNORED_OPTION', ...words);

describe.concurrent('one warning', () => {
  test("names our option for another library's, and others pass", async (context) => {
    const foreign = { cancelSignal: {}, maxBuffer: 1, timeoutMs: 1, reject: false, colour: 'red' };
    expect(await warningsOf(context, [['run', foreign]])).toEqual([
      ignored("'cancelSignal'", "'signal'"),
      ignored("'maxBuffer'", "'maxOutput'"),
      ignored("'timeoutMs'", "'timeout'"),
      ignored("'reject'", "'check'"),
    ]);
  });

  test.for([
    ['probe', { gracePeriod: 1, killSignal: 'SIGINT', stopOrder: 'parents-first' }],
    ['probe', { leftovers: 'keep', truncation: 'mark', check: true, encoding: 'buffer' }],
    ['guard', { terminal: 'none', disclaim: true }],
    ['wrap', { terminal: 'none', disclaim: true, label: 'a', containment: 'group' }],
  ])('names each option that %s cannot honour: %j', async ([name, options], context) => {
    expect(await warningsOf(context, [[name, options]])).toEqual(
      Object.keys(options).map((option) => ignored(`'${option}'`, name)),
    );
  });

  test('says that output which is not captured cannot keep a command awake', async (context) => {
    expect(await warningsOf(context, [['run', { stdio: 'ignore', idleTimeout: 60_000 }]])).toEqual([
      naming('^PROCGUARD_WEAKER_OPTION', "'idleTimeout'"),
    ]);
  });

  test('says what is lost without the addon', async (context) => {
    const calls = [['run', { spare: { daemons: true }, stopOrder: 'parents-first' }]];
    expect(await warningsOf(context, calls, { nodeFlags: ['--no-addons'] })).toEqual([
      ignored("'spare'"),
      ignored("'stopOrder'"),
      naming('^PROCGUARD_FALLBACK'),
    ]);
  });
});

describe.concurrent('no warning', () => {
  test('comes for options that are honoured', async (context) => {
    const options = { spare: { daemons: true, programs: ['a'] }, stopOrder: 'together' };
    const calls = ['spawn', 'spawnSync', 'run', 'wrap'].map((name) => [name, options]);
    calls.push(['probe', { spare: options.spare, gracePeriod: 0, leftovers: 'stop' }]);
    expect(await warningsOf(context, calls)).toEqual([]);
  });

  test('tells of a fall-back to the group that was asked for', async (context) => {
    const calls = ['spawn', 'run'].map((name) => [name, { containment: 'group' }]);
    expect(await warningsOf(context, calls, { nodeFlags: ['--no-addons'] })).toEqual([]);
  });
});
