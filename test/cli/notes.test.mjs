// What `procguard run` says on stderr, and how it exits when the command does not simply finish.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { familyOf } from '../helpers/application.mjs';
import { addonAlone } from '../helpers/binaries.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { needProgram, needTwoUsers } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { start } from '../ledger/helpers.mjs';
import { CLI, cli, finished, startCli } from './helpers.mjs';

const shell = (script) => ['--', 'sh', '-c', script];

/** With the addon and no keeper, Node stays, as it does on Windows. */
function withoutKeeper(context) {
  return {
    env: { ...process.env, PROCGUARD_BINARIES: addonAlone(context), NODE_NO_WARNINGS: '1' },
  };
}

const endings = {
  'a timeout': [
    ['--timeout', '400ms', ...shell('exec sleep 100')],
    { code: 124 },
    /^procguard: Timed out after 400 ms: .*\n$/,
  ],
  leftovers: [
    shell('sleep 100 & exit 3'),
    { code: 3 },
    /^procguard: Stopped what the command left running: \w+ \(PID \d+\)\n$/,
  ],
  'a cap': [
    ['--max-processes', '2', ...shell('sleep 100 & sleep 100 & wait')],
    { signal: 'SIGKILL' },
    /^procguard: Killed the command's tree at 3 processes, over its cap of 2\n$/,
  ],
};

if (process.platform !== 'win32') {
  describeMatrix([
    ['natively', () => ({})],
    ['where Node stays', withoutKeeper],
  ])('%s', ([, optionsFor], test) => {
    test.for(Object.keys(endings))('%s is noted, unless --quiet', async (name, context) => {
      const [args, status, note] = endings[name];
      const options = optionsFor(context);
      const stderr = expect.stringMatching(note);
      expect(await cli(context, ['run', ...args], options)).toMatchObject({
        ...status,
        stdout: '',
        stderr,
      });
      expect(await cli(context, ['run', '--quiet', ...args], options)).toMatchObject({
        ...status,
        stderr: '',
      });
    });

    test('SIGTERM stops the whole tree, with no note', async (context) => {
      const script = "trap '' TERM; sleep 100 & echo $!; wait";
      const child = startCli(
        context,
        ['run', '--grace', '10ms', ...shell(script)],
        optionsFor(context),
      );
      const pid = Number(await once(child.stdout, 'data'));
      child.kill();
      expect(await finished(child)).toMatchObject({ signal: 'SIGKILL', stderr: '' });
      expect(isAlive(pid)).toBe(false);
    });

    test.for([
      ['#!/no/such/shell\n', 0o755, 127, /interpreter "\/no\/such\/shell" does not exist/],
      ['#!/bin/sh\r\n', 0o755, 127, /CRLF/],
      ['#!/bin/sh\n', 0o644, 126, /not executable/],
    ])(
      'why %j with mode %i does not start is said, even with --quiet',
      async ([text, mode, code, cause], context) => {
        const file = join(scratchDirectory(context), 'a script');
        writeFileSync(file, text, { mode });
        const stderr = expect.stringMatching(cause);
        expect(await cli(context, ['run', '--quiet', file], optionsFor(context))).toMatchObject({
          code,
          stderr,
        });
      },
    );

    test('a name cannot drive the terminal', async (context) => {
      const { stderr } = await cli(context, ['run', 'é\x1b[2J\x9b\u202e\n'], optionsFor(context));
      expect(stderr).toMatch(/^procguard: Cannot run é[ -~]*: command not found\n$/);
    });

    test('a closed stderr changes nothing', async (context) => {
      const child = startCli(context, ['run', ...endings['a timeout'][0]], optionsFor(context));
      child.stderr.destroy();
      expect(await once(child, 'exit')).toEqual([124, null]);
    });

    if (process.platform === 'linux') {
      test('death by a real-time signal is mirrored', async (context) => {
        const args = [
          '-c',
          '"$@"; echo $?',
          'sh',
          process.execPath,
          CLI,
          'run',
          ...shell('kill -35 $$'),
        ];
        expect((await finished(start(context, 'sh', args, optionsFor(context)))).stdout).toBe(
          '163\n',
        );
      });

      // Without CAP_KILL, root cannot signal another user's process. This one ends with its input.
      test.for([
        [['--timeout', `${ONCE_READY}ms`], 124],
        [[], 125],
      ])(
        'with %j, a command that cannot be killed is named, and the status is %i',
        async ([flags, code], context) => {
          needTwoUsers(context);
          needProgram(context, 'setpriv');
          const command = [
            'setpriv',
            '--reuid=65534',
            'sh',
            '-c',
            'echo $$; exec cat >/dev/null 2>&1',
          ];
          const args = [
            '--bounding-set=-kill',
            '--inh-caps=-kill',
            process.execPath,
            CLI,
            'run',
            '--quiet',
            '--grace',
            '10ms',
            ...flags,
            '--',
            ...command,
          ];
          const child = start(context, 'setpriv', args, optionsFor(context));
          const pid = Number(await once(child.stdout, 'data'));
          if (flags.length === 0) child.kill();
          expect(await finished(child)).toMatchObject({
            code,
            stderr: `procguard: Could not stop cat (PID ${pid})\n`,
          });
          await untilGone(pid);
        },
      );
    }
  });

  test('a full stderr that nobody reads does not keep it from exiting', async (context) => {
    const child = startCli(context, ['run', '--timeout', '1s', ...shell('exec yes >&2')]);
    expect(await once(child, 'exit')).toEqual([124, null]);
    child.stderr.destroy();
  });

  test('a killed keeper is noted, and leftovers that it had seen end', async (context) => {
    // The leftover is in no session, group or lineage of the command, and outlasts SIGTERM.
    const leftover = `process.on('SIGTERM', () => console.log(process.pid)); process.send(0); setTimeout(() => {}, 6e4)`;
    const program = `child_process.spawn(process.execPath, ['-e', process.argv[1]], { detached: true, stdio: [0, 1, 2, 'ipc'] }).on('message', process.exit)`;
    const child = startCli(context, [
      'run',
      '--grace',
      '50s',
      '--',
      process.execPath,
      '-e',
      program,
      leftover,
    ]);
    const pid = Number(await once(child.stdout, 'data'));
    const [keeper] = familyOf(child.pid);
    process.kill(keeper.pid, 'SIGKILL');
    const stderr = expect.stringMatching(/not seen empty: the keeper was killed/);
    expect(await finished(child)).toMatchObject({ code: 0, stderr });
    expect(isAlive(pid)).toBe(false);
  });
}

if (process.platform === 'linux') {
  test('as PID 1 it exits with its command, although somebody is spared', async (context) => {
    needNamespace(context);
    const script = 'sleep 100 & until grep -q sleep /proc/$!/comm; do :; done; exit 3';
    const args = [CLI, 'run', '--spare', 'sleep', ...shell(script)];
    expect(await finished(start(context, ...inNamespace(process.execPath, args)))).toMatchObject({
      code: 3,
      stderr: '',
    });
  });
}
