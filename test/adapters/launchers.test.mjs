import { fileURLToPath } from 'node:url';
import { spawn, wrap } from 'procguard';
import { expect, test } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { isAlive, killAfterTest, until } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { launchers, script } from './launchers.mjs';

const PROGRAMS = fileURLToPath(new URL('fixtures/well-behaved.cjs', import.meta.url));
const program = (name) => [process.execPath, PROGRAMS, name];
const patient = { gracePeriod: 30_000 };

if (process.platform !== 'win32') {
  describeMatrix(Object.keys(launchers))('under %s', (name, test) => {
    const launch = launchers[name];

    async function shutDown(context, command, options) {
      const running = launch(context, command, { ...patient, ...options });
      await running.hear('ready');
      running.stop();
      await running.ended;
      return running.methods();
    }

    test('an application has its helper while it shuts down', async (context) => {
      expect(await shutDown(context, program('needs-helper'))).toEqual([
        'ready',
        'saved',
        'helper gone',
      ]);
    });

    test('a server behind a launcher that forwards signals gets one SIGTERM', async (context) => {
      expect(await shutDown(context, program('launcher'))).toEqual(['ready', 'drained']);
    });

    // A wrapper passes SIGTERM to the command alone. Its stop order applies once it is killed.
    test.for([
      ['parents-first', ['ready', 'saved', 'helper gone']],
      ['together', ['ready', 'helper gone']],
    ])('stopOrder %s decides whether the helper lasts', async ([stopOrder, expected], context) => {
      const running = launch(context, program('needs-helper'), { ...patient, stopOrder });
      await running.hear('ready');
      if (name === 'wrap') process.kill(running.pid, 'SIGKILL');
      else running.stop();
      await running.ended;
      expect(running.methods()).toEqual(expected);
    });

    test.for([
      [undefined, true],
      [{ shared: false }, false],
      [{ shared: false, daemons: true }, true],
      [{ shared: false, programs: ['no-such-program', 'ssh-agent'] }, true],
    ])(
      'with spare %j, whether ssh-agent stays is %s, and `cmd &` ends',
      async ([spare, stays], context) => {
        needProgram(context, 'ssh-agent');
        const code = `eval "$(ssh-agent -s -a "$1/agent")" >/dev/null; sleep 100 & say pids $SSH_AGENT_PID,$!`;
        const running = launch(context, script(code, scratchDirectory(context)), {
          ...patient,
          spare,
        });
        const pids = await running.hear('pids');
        killAfterTest(context, pids[0]);
        await running.ended;
        expect(pids.map(isAlive)).toEqual([stays, false]);
      },
    );

    test("leftovers stay with 'release'", async (context) => {
      const code = 'sleep 100 >&- 2>&- & say pid $!';
      const running = launch(context, script(code), { ...patient, leftovers: 'release' });
      const [pid] = await running.hear('pid');
      killAfterTest(context, pid);
      await running.ended;
      expect(isAlive(pid)).toBe(true);
    });

    test.for([
      ['memoryBytes', 200 * 2 ** 20, program('hog'), /memory/],
      ['processes', 3, script('for n in 1 2 3 4; do sleep 100 & done; wait'), /processes/],
      ['cpuMs', 100, script('while ((SECONDS < 30)); do :; done'), /CPU|cpuMs/],
    ])(
      'a tree over its cap on %s is killed, and the cap is named',
      async ([cap, limit, command, named], context) => {
        const said = await launch(context, command, { resources: { [cap]: limit } }).ended;
        expect(said).toMatch(/over its cap/);
        expect(said).toMatch(named);
      },
    );
  });

  test('a wrapped server inside a guarded tree gets one SIGTERM', async () => {
    const { command, args } = wrap(process.execPath, [PROGRAMS, 'server'], patient);
    const child = spawn(command, args, patient);
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    await until(() => output.includes('ready'));
    expect(await child.stop()).toMatchObject({ survivors: [], forced: false });
    expect(await child.exited).toEqual({ code: 0, signal: null });
    await until(() => output.includes('drained'));
  });
}
