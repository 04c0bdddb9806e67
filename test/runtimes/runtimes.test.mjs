import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { endingsNamed } from '../gauntlet/endings.mjs';
import { runGauntlet, spawnerNamed } from '../gauntlet/runner.mjs';
import { shapes } from '../gauntlet/shapes.mjs';
import { expectNothingLeft } from '../gauntlet/verdicts.mjs';
import { startApplication } from '../helpers/application.mjs';
import { runtimes } from './runtimes.mjs';
import { scenarios } from './scenarios.mjs';

const player = fileURLToPath(new URL('play.mjs', import.meta.url));
const portable = shapes.filter((shape) => !shape.anonymous && !shape.elusive);
const catchable = endingsNamed(
  'stop()',
  'Worker terminated',
  'process.exit',
  'exception',
  'SIGINT',
  'SIGTERM with a blocked loop',
);

async function expectToPass(context, { command, env }, scenario) {
  const [file, ...args] = [...command, player, scenario];
  const host = startApplication(context, file, args, { env: { ...process.env, ...env } });
  expect(await host.finished()).toEqual({ code: 0, signal: null, output: 'passed\n' });
}

// The scenarios are for a POSIX shell.
if (process.platform !== 'win32') {
  describe.for(runtimes)('$name', ({ command, env }) => {
    test.for(Object.keys(scenarios))('%s', (scenario, context) =>
      expectToPass(context, { command, env }, scenario),
    );

    async function expectContained(containment, covered, ending) {
      const plan = { spawner: spawnerNamed('guarded'), options: { containment, gracePeriod: 50 } };
      const result = await runGauntlet({ ...plan, shapes: covered, ending, runtime: command, env });
      expectNothingLeft(result, ending);
    }

    test.for([...catchable, ...endingsNamed('SIGKILL')])("no 'tree' is left: $name", (ending) =>
      expectContained('tree', process.platform === 'linux' ? shapes : portable, ending),
    );

    test.for(catchable)("no 'group' is left: $name", (ending) => {
      const names = ['grandchild', 'deaf', 'leader-gone', 'respawner'];
      const grouped = shapes.filter(({ name }) => names.includes(name));
      return expectContained('group', grouped, ending);
    });
  });

  test('Deno needs only the documented permissions', (context) => {
    const deno = runtimes.find(({ name }) => name === 'Deno');
    const few = ['--allow-ffi', '--allow-read', '--allow-env', '--allow-sys'];
    const command = deno.command.flatMap((word) => (word === '--allow-all' ? few : word));
    return expectToPass(
      context,
      { ...deno, command },
      'snapshots see the host and its descendants',
    );
  });
}
