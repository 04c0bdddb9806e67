// A command inherits the host's state as it was at the call, whatever the host does next.
import { chmodSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addonAlone, binariesUnderTest } from '../helpers/binaries.mjs';
import { needTwoUsers } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';
import { elsewhere, onLinux } from '../identity/scenario.mjs';

/** What each face's command says of the state, which is set only for the length of the call. */
async function askEveryFace({ run, startJob, childProcess, fs, input }) {
  const tool = (...words) => childProcess.execFileSync(words[0], words.slice(1));
  const host = String(process.pid);
  const affinity = /Cpus_allowed_list:\s*(\S+)/.exec(fs.readFileSync('/proc/self/status'))[1];
  const asRoot = [process.getgroups(), process.getegid()];
  const limit = (soft) => tool('prlimit', '--pid', host, `--fsize=${soft}:`);
  let turns = 0;
  const { ask, set, reset } = {
    umask: {
      ask: ['sh', '-c', 'umask'],
      set: () => process.umask(0o77),
      reset: () => process.umask(0o22),
    },
    directory: {
      ask: ['ls'],
      set: () => process.chdir(`${input.directory}/here${turns}`),
      reset() {
        process.chdir('/');
        fs.renameSync(`${input.directory}/here${turns}`, `${input.directory}/here${++turns}`);
      },
    },
    limits: {
      ask: ['sh', '-c', 'ulimit -f'],
      set: () => limit(2 ** 30),
      reset: () => limit('unlimited'),
    },
    // These two belong to the calling thread alone.
    processors: {
      ask: ['grep', 'Cpus_allowed_list', '/proc/self/status'],
      set: () => tool('taskset', '-cp', String(Number.parseInt(affinity, 10)), host),
      reset: () => tool('taskset', '-cp', affinity, host),
    },
    priority: {
      ask: ['nice'],
      set: () => process.getBuiltinModule('node:os').setPriority(19),
      reset() {},
    },
    user: {
      ask: ['id'],
      set() {
        process.setgroups([1234]);
        process.setegid(65534);
        process.seteuid(65534);
      },
      reset() {
        process.seteuid(0);
        process.setegid(asRoot[1]);
        process.setgroups(asRoot[0]);
      },
    },
  }[input.state];
  const [file, ...args] = ask;
  const faces = [
    () => ({ stdout: String(tool(...ask)) }),
    () => startJob(file, args).result,
    ...Array(input.tries).fill(() => run(file, args)),
    ...Array(input.tries).fill(() => run(file, args, { containment: 'group' })),
  ];
  await Promise.all(Array.from({ length: 8 }, () => run('true')));
  const unchanged = String(tool(...ask));
  const answers = [];
  for (const start of faces) {
    set();
    const result = start();
    reset();
    answers.push((await result).stdout);
  }
  return { unchanged, answers: [...new Set(answers)] };
}

onLinux('a command has, as under child_process', () => {
  test.for(['umask', 'directory', 'limits', 'processors', 'priority', 'user'])(
    'the %s of the call',
    async (state, context) => {
      if (state === 'user') needTwoUsers(context);
      const directory = realpathSync(scratchDirectory(context));
      mkdirSync(join(directory, 'here0'));
      writeFileSync(join(directory, 'here0', 'found'), '');
      const input = { state, directory, tries: sized(8, 100) };
      const { unchanged, answers } = await elsewhere(askEveryFace, { input });
      expect(answers).toHaveLength(1);
      // A machine may have one processor.
      if (state !== 'processors') expect(answers[0]).not.toBe(unchanged);
    },
  );

  test('the user of the call, although the host gives that up for good', async (context) => {
    needTwoUsers(context);
    const dropAfterStart = async ({ run }) => {
      const running = run('id', ['-u'], { cwd: '/' });
      process.setuid(65534);
      return (await running).stdout;
    };
    expect(await elsewhere(dropAfterStart)).toBe('0\n');
  });

  test('the umask of the call, or no start at all, when its keeper fails', async (context) => {
    const directory = addonAlone(context);
    const keeper = join(directory, 'procguard-keeper');
    const script = `[ -e '${directory}/works' ] && exec '${binariesUnderTest}/procguard-keeper'`;
    writeFileSync(keeper, `#!/bin/sh\n${script}\n`);
    chmodSync(keeper, 0o755);
    const startAround = async ({ run, fs, input: works }) => {
      const seen = [];
      for (const isWorking of [false, true, false, false]) {
        if (isWorking) fs.writeFileSync(works, '');
        process.umask(0o77);
        const running = run('sh', ['-c', 'umask']);
        process.umask(0o22);
        const { stdout, error } = await running;
        seen.push(error?.code ?? stdout);
        fs.rmSync(works, { force: true });
      }
      return seen;
    };
    const how = { input: join(directory, 'works'), env: { PROCGUARD_BINARIES: directory } };
    const seen = await elsewhere(startAround, how);
    expect(seen).toEqual(['0077\n', '0077\n', 'ERR_PROCGUARD_UNAVAILABLE', '0077\n']);
  });
});
