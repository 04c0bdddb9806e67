// Leftovers that must not fall silent for as long as they are waited for.
import { spawn } from 'procguard';
import { expect, test } from 'vitest';
import { launchers, script } from '../adapters/launchers.mjs';
import { cli } from '../cli/helpers.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

test.for(['tree', 'group'])(
  "a guard of a %s lets a leftover finish by itself with 'stop'",
  async (containment, context) => {
    const tree = specimen(context, 'straggler');
    expect(await spawn(...tree.command, { containment, leftovers: 'stop' }).ended).toEqual({
      stopped: [],
      survivors: [],
      forced: false,
    });
    expect(tree.events('finished')).toHaveLength(1);
  },
);

test.for(Object.entries(launchers))(
  'under %s, all output arrives through a filter that outlives the command',
  async ([, launch], context) => {
    // It waits with a builtin, which a busy machine delays far less than a new process.
    const filter = `while read -r line; do echo "$line"; read -t 0.02 <&4; done`;
    const code = `mkfifo "$1/idle"; exec 4<>"$1/idle"; exec > >(${filter}); for n in {1..50}; do say line $n; done`;
    const running = launch(context, script(code, scratchDirectory(context)), {
      gracePeriod: FOREVER,
    });
    expect(await running.ended).not.toMatch(/Stopped|cut/);
    expect(running.heard.map(({ params }) => params[0])).toEqual(
      Array.from({ length: 50 }, (_, index) => index + 1),
    );
  },
);

test('procguard run notes output that is cut', async (context) => {
  const { code, stderr } = await cli(context, [
    'run',
    '--grace',
    '1s',
    '--',
    'bash',
    '-c',
    'exec 4<> <(:); while echo more; do read -t 0.02 <&4; done &',
  ]);
  expect({ code, stderr }).toEqual({
    code: 0,
    stderr: expect.stringContaining('Output was cut'),
  });
});
