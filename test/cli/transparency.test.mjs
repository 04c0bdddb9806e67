// `procguard run` beside timeout(1). In each script, "$@" is one of the two.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { familyOf, packageRoot } from '../helpers/application.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';
import { CLI, startCli } from './helpers.mjs';

const PROCGUARD = [process.execPath, CLI, 'run', '--timeout', '50s', '--'];
const TIMEOUT = ['timeout', '50'];

function outputOf(script, prefix, cwd) {
  const options = { cwd, encoding: 'latin1', env: { PATH: process.env.PATH }, timeout: 55_000 };
  return spawnSync('bash', ['--norc', '-c', script, 'bash', ...prefix], options).stdout;
}

const scripts = {
  'descriptor 3': [`"$@" sh -c 'echo three >&3' 3>&1`, /^three\n$/],
  'a high descriptor': [`"$@" bash -c 'echo high >&300' 300>&1`, /^high\n$/],
  'no descriptor but those given': [
    `"$@" ls -v /proc/self/fd 5</dev/null 9< <(:) 40>file`,
    /^0\n1\n2\n3\n5\n9\n(\d+\n)*40\n/,
  ],
  'both ends of one pipe': [
    `mkfifo fifo; exec 3<>fifo 4<fifo 5>fifo 3>&-; printf + >&5; "$@" sh -c 'echo a >&5; head -n1 <&4'`,
    /^\+a\n$/,
  ],
  'the flags of descriptors': [
    `: | "$@" grep -h flags /proc/self/fdinfo/{0,1,3} 3>>file | cat`,
    /^(flags.*\n){3}$/,
  ],
  'input that the command leaves unread': [
    `printf 'a\nb\n' | { "$@" sh -c 'read line'; cat; }`,
    /^b\n$/,
  ],
  'arguments that are not UTF-8': [
    `"$@" printf '%s|' $'caf\\xe9' '' $'\\xff\\xfe'`,
    /^caf\xe9\|\|\xff\xfe\|$/,
  ],
  'a program whose name is not UTF-8': [
    `ln -s /bin/sh $'\\xe9'; "$@" $'./\\xe9' -c 'echo ran'`,
    /^ran\n$/,
  ],
  'the environment': [
    `env $'A=\\xe9' $'\\xff=b' EMPTY= "$@" env | grep -av ^PWD=`,
    /A=\xe9\n\xff=b\nEMPTY=\n/,
  ],
  'no signal ignored or blocked': [
    `"$@" grep -E '^Sig(Ign|Blk)' /proc/self/status; :`,
    /^(\w+:\s0+\n){2}$/,
  ],
  'the umask': [`umask 027; "$@" sh -c umask`, /^0027\n$/],
  'exit codes': [
    `for n in 0 1 124 255; do "$@" sh -c "exit $n"; echo $?; done`,
    /^0\n1\n124\n255\n$/,
  ],
  'real-time signals': [
    `for n in 34 35 64; do "$@" sh -c "kill -$n \\$\\$"; echo $?; done`,
    /^162\n163\n192\n$/,
  ],
  'a reader that leaves': [`"$@" yes | head -n1; echo \${PIPESTATUS[0]}`, /^y\n141\n$/],
  'commands that cannot run': [
    `for file in missing /; do "$@" $file; echo $?; done`,
    /^127\n126\n$/,
  ],
};

if (process.platform === 'linux') {
  test.for(Object.keys(scripts))('as under timeout: %s', (name, context) => {
    const [script, expected] = scripts[name];
    const output = outputOf(script, PROCGUARD, scratchDirectory(context));
    expect(output).toMatch(expected);
    expect(output).toBe(outputOf(script, TIMEOUT, scratchDirectory(context)));
  });

  test.for(sized([], ['bun run', 'deno run -A']))(
    'under `%s`, the command gets the same descriptors',
    (runtime, context) => {
      const [name, ...flags] = runtime.split(' ');
      const prefix = [
        join(packageRoot, 'node_modules', '.bin', name),
        ...flags,
        ...PROCGUARD.slice(1),
      ];
      const script = `export HOME=$PWD DENO_NO_UPDATE_CHECK=1; ${scripts['no descriptor but those given'][0]}`;
      const cwd = scratchDirectory(context);
      expect(outputOf(script, prefix, cwd)).toBe(outputOf(script, TIMEOUT, cwd));
    },
  );

  test('any bytes arrive as arguments', () => {
    const word = fc.array(fc.integer({ min: 1, max: 255 }), { maxLength: 6 });
    const arrive = (words) => {
      const quoted = words.map(
        (bytes) => `$'${bytes.map((byte) => `\\x${byte.toString(16)}`).join('')}'`,
      );
      const output = outputOf(`"$@" printf '%s\\0' ${quoted.join(' ')}`, PROCGUARD);
      expect(output).toBe(words.map((bytes) => `${String.fromCharCode(...bytes)}\0`).join(''));
    };
    fc.assert(fc.property(fc.array(word, { minLength: 20, maxLength: 40 }), arrive), {
      seed: 1,
      numRuns: 4,
    });
  });

  test("make's jobserver reaches a make below it", (context) => {
    needProgram(context, 'make');
    const cwd = scratchDirectory(context);
    // Neither end of the FIFO opens unless both jobs run at once.
    const rules = [
      'outer:',
      '\t+$(VIA) $(MAKE) reader writer',
      'reader:',
      '\tcat fifo',
      'writer:',
      '\techo parallel >fifo',
    ];
    writeFileSync(join(cwd, 'Makefile'), rules.join('\n'));
    const script = 'mkfifo fifo; make -s -j2 VIA="$(printf "%q " "$@")" 2>&1';
    expect(outputOf(script, PROCGUARD, cwd)).toBe('parallel\n');
  });

  test.for(['json', 'advanced'])(
    "an 'ipc' slot reaches the command, as %s",
    async (serialization, context) => {
      const echo = "process.once('message', (message) => process.send(message))";
      const options = { stdio: ['ignore', 'ignore', 'inherit', 'ipc'], serialization };
      const child = startCli(context, ['run', '--', process.execPath, '-e', echo], options);
      child.send({ sent: 'early' });
      expect((await once(child, 'message'))[0]).toEqual({ sent: 'early' });
    },
  );

  test('no Node process stays', async (context) => {
    const child = startCli(context, ['run', '--', 'cat']);
    child.stdin.write('running');
    await once(child.stdout, 'data');
    const family = [child, ...familyOf(child.pid)];
    const programs = family.map(({ pid }) => basename(readlinkSync(`/proc/${pid}/exe`)));
    expect(programs).toEqual(['procguard-keeper', 'procguard-keeper', 'cat']);
  });
}
