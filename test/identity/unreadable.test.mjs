import { expect, test } from 'vitest';
import { needTwoUsers } from '../helpers/requirements.mjs';
import { elsewhere, isolated, onLinux, shell, withoutProc } from './scenario.mjs';

const UNREADABLE = 'ERR_PROCGUARD_UNREADABLE';

// Records a process, has `input` make it unreadable, and tries everything on it.
async function blinded({ input, launch, codeOf, childProcess, fs, ...api }) {
  const victim = await launch();
  const strict = api.identify(victim.pid);
  const following = { ...strict, followExec: true };
  await api.listProcesses();
  if (input.mount) childProcess.execFileSync('mount', input.mount);
  if (input.uid) {
    process.setgroups([]);
    process.setgid(input.uid);
    process.setuid(input.uid);
  }
  const hoard = [];
  if (input.hoard)
    await codeOf(() => Array.from({ length: 1e4 }, () => hoard.push(fs.openSync('/'))));
  const find = (processes) => processes.find(({ pid }) => pid === victim.pid) ?? 'absent';
  const argv = (words) => words[1] === 'plain';
  const result = {
    identify: await codeOf(() => api.identify(victim.pid)),
    check: [api.checkIdentity(strict), api.checkIdentity(following)],
    signal: [api.signalProcess(strict, 'SIGKILL'), api.signalProcess(following, 'SIGKILL')],
    group: api.signalGroup(following, 'SIGKILL'),
    exited: await api.waitForExit(strict, { timeout: 20 }),
    stop: [await api.stopProcess(strict), await api.stopProcess(following, { tree: true })],
    treeKill: await codeOf(() => api.treeKill(victim.pid)),
    listed: await api.listProcesses({ details: true }).then(find, (error) => error.code),
    found: await api.findProcesses({ argv }).then(find, (error) => error.code),
    foundForAll: await api
      .findProcesses({ argv, allUsers: true })
      .then(find, (error) => error.code),
  };
  for (const descriptor of hoard) fs.closeSync(descriptor);
  await victim.end();
  return { ...result, pid: victim.pid, ending: await victim.exited };
}

function expectUnknown(result) {
  const stop = {
    stopped: [],
    survivors: [{ pid: result.pid, name: '' }],
    forced: false,
    unverified: expect.stringContaining('Cannot tell'),
  };
  expect(result).toMatchObject({
    identify: UNREADABLE,
    check: ['unknown', 'unknown'],
    signal: ['unknown', 'unknown'],
    group: 'unknown',
    exited: false,
    stop: [stop, stop],
    treeKill: UNREADABLE,
    ending: 0,
  });
}

onLinux('what cannot be read is unknown', () => {
  test('when /proc goes away', async (context) => {
    const input = { mount: ['-t', 'tmpfs', 'none', '/proc'] };
    const result = await isolated(context, blinded, { input });
    expectUnknown(result);
    expect(result).toMatchObject({ listed: UNREADABLE, found: UNREADABLE });
  });

  test('when no descriptor is free', async (context) => {
    const via = shell('ulimit -n 64 && exec "$@"');
    const result = await isolated(context, blinded, { input: { hoard: true }, via });
    expectUnknown(result);
    expect(result).toMatchObject({ listed: UNREADABLE, found: UNREADABLE });
  });

  const tryAll = ({ codeOf, identify, listProcesses, descendants, protectedPids }) =>
    Promise.all([
      ...[() => identify(1), listProcesses, () => descendants(1), protectedPids].map(codeOf),
      listProcesses().catch((error) => error.message),
    ]);

  test.for([
    ['is missing', withoutProc(), 'open /proc/self ENOENT'],
    ['is of another pid namespace', ['unshare', '-pf'], 'another pid namespace'],
  ])('when /proc %s', async ([, via, reason], context) => {
    const result = await isolated(context, tryAll, { via });
    expect(result).toEqual([...Array(4).fill(UNREADABLE), expect.stringContaining(reason)]);
  });

  test('when a process forbids inspection', async () => {
    const isRoot = process.getuid() === 0;
    const via = isRoot ? ['setpriv', '--bounding-set=-sys_ptrace'] : [];
    const result = await elsewhere(
      async ({ launch, specimenProgram, codeOf, identify, checkIdentity, signalProcess }) => {
        const { pid, exec, exited } = await launch(['exec', specimenProgram(), 'undumpable']);
        const identity = identify(pid);
        await exec();
        return [
          await codeOf(() => identify(pid)),
          checkIdentity(identity),
          signalProcess(identity, 'SIGKILL'),
          signalProcess({ ...identity, followExec: true }, 'SIGTERM'),
          await exited,
        ];
      },
      { via },
    );
    expect(result).toEqual([UNREADABLE, 'unknown', 'unknown', 'sent', 'SIGTERM']);
  });

  test("when the process is another user's", async (context) => {
    needTwoUsers(context);
    const result = await isolated(context, blinded, { input: { uid: 65534 } });
    const survivors = [{ pid: result.pid, name: 'specimen' }];
    expect(result).toMatchObject({
      identify: UNREADABLE,
      check: ['unknown', 'same'],
      signal: ['unknown', 'denied'],
      group: 'denied',
      exited: false,
      stop: Array(2).fill({ stopped: [], survivors, forced: false }),
      treeKill: 'EPERM',
      listed: { uid: 0, name: 'specimen', argv: [expect.any(String), 'plain'] },
      found: 'absent',
      foundForAll: { uid: 0 },
      ending: 0,
    });
    expect(Object.keys(result.listed)).not.toContain('executable');
    expect(Object.keys(result.listed)).not.toContain('identity');
  });

  test.for([1, 2])('under hidepid=%d', async (level, context) => {
    needTwoUsers(context);
    const input = { mount: ['-o', `remount,hidepid=${level}`, '/proc'], uid: 65534 };
    const result = await isolated(context, blinded, { input });
    expectUnknown(result);
    expect(result.listed).toBe('absent');
  });
});
