import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { checkIdentity, identify, listProcesses, listProcessesSync, processInfo } from 'procguard';
import { expect, test } from 'vitest';
import { until } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { elsewhere, isolated, onLinux } from '../identity/scenario.mjs';
import { specimenProgram, start, stateOf } from '../identity/specimens.mjs';

const STATES = { R: 'running', T: 'stopped', t: 'stopped', Z: 'zombie' };

function readPs() {
  const columns = 'pid,ppid,pgid,sid,euid,rss,times,etimes,state'.replace(/,|$/g, '=$&');
  const ps = (format) =>
    execFileSync('ps', ['-ww', '-eo', format], { encoding: 'utf8', maxBuffer: 2 ** 28 })
      .trimEnd()
      .split('\n');
  const texts = (column) =>
    new Map(
      ps(`pid=,${column}=`)
        .map((line) => line.match(/^ *(\d+) (.*)$/s))
        .map(([, pid, text]) => [Number(pid), text]),
    );
  const [names, commands, executables] = ['comm', 'args', 'exe'].map(texts);
  return ps(columns).map((line) => {
    const fields = line.trim().split(/ +/);
    const [pid, ppid, pgid, sid, uid, rssKiB, cpuSeconds, age] = fields.map(Number);
    const state = STATES[fields[8]] ?? 'sleeping';
    const text = { name: names.get(pid), args: commands.get(pid), exe: executables.get(pid) };
    return { pid, ppid, pgid, sid, uid, rssKiB, cpuSeconds, age, state, ...text };
  });
}

const isPlain = (text) => /^[ -~]{1,4000}$/.test(text);

/** The fields in which we and ps differ. */
function disagreements(ours, theirs, [earliest, latest]) {
  const command = ours.argv?.join(' ');
  const checks = {
    ...Object.fromEntries(
      ['ppid', 'pgid', 'sid', 'uid', 'state'].map((key) => [key, ours[key] === theirs[key]]),
    ),
    name: !isPlain(ours.name) || theirs.name?.startsWith(ours.name.slice(0, 15)),
    argv: !command || !isPlain(command) || theirs.args?.trim() === command.trim(),
    executable: !isPlain(ours.executable ?? '') || theirs.exe === ours.executable,
    // The kernel keeps part of this count in a cache for each CPU, which `stat` leaves out.
    rssBytes: Math.abs(ours.rssBytes / 1024 - theirs.rssKiB) <= 4096 + theirs.rssKiB / 10,
    cpuMs: Math.floor(ours.cpuMs / 1000) === theirs.cpuSeconds,
    startedAt:
      ours.startedAt + theirs.age * 1000 > earliest - 2000 &&
      ours.startedAt + theirs.age * 1000 < latest + 2000,
  };
  return Object.keys(checks).filter((key) => !checks[key]);
}

onLinux('listProcesses', () => {
  test('agrees with ps on processes that hold still', async (context) => {
    needProgram(context, 'ps');
    const fan = await start(context, ['fan', 200]);
    const zombie = await start(context, ['zombie']);
    zombie.child.kill('SIGSTOP');
    // Other tests make processes that ps misreads, such as one whose first thread has ended.
    const own = [fan, zombie].flatMap(({ pid, others }) => [pid, ...others]);
    const isStill = (pid) => (pid === zombie.pid ? /T/ : /[SZ]/).test(stateOf(pid));
    await until(() => own.every(isStill), 'all hold still');

    const began = Date.now();
    const ours = new Map((await listProcesses({ details: true })).map((row) => [row.pid, row]));
    const theirs = readPs().filter(({ pid }) => own.includes(pid));
    const again = listProcessesSync({ details: true }).filter(({ pid }) => own.includes(pid));
    const span = [began, Date.now()];
    expect([theirs.length, again.length]).toEqual([own.length, own.length]);
    for (const row of theirs) expect(disagreements(ours.get(row.pid), row, span)).toEqual([]);
  });

  test('lists exactly what is there, with no PATH', async (context) => {
    const { listed, expected, spared } = await isolated(context, async (api) => {
      const { pid, others } = await api.launch(['fan', 300]);
      process.env.PATH = '';
      const listed = (await api.listProcesses()).map((row) => row.pid);
      await api.stopProcess(api.identify(pid), { tree: true });
      const spared = [pid, ...others].filter(api.isAlive);
      return { listed, expected: [1, pid, ...others], spared };
    });
    expect(listed).toEqual(expected);
    expect(spared).toEqual([]);
  });

  test('has details only on request', async (context) => {
    const { pid } = await start(context);
    const basic = 'pid ppid name pgid sid state startedAt rssBytes cpuMs'.split(' ');
    const find = (rows) => rows.find((row) => row.pid === pid);
    expect(Object.keys(find(await listProcesses()))).toEqual(basic);
    const detailed = find(await listProcesses({ details: true }));
    expect(Object.keys(detailed)).toEqual([...basic, 'argv', 'uid', 'executable', 'identity']);
    expect(detailed.identity).toEqual(identify(pid));
    await expect(listProcesses({ details: 'yes' })).rejects.toThrow('options.details');
  });

  test.for([') R 1 1 1 (', 'a\nb) ', '((', ' ', 'é😀', ''])(
    'reads the name %j',
    async (name, context) => {
      const { pid } = await start(context, ['named', name]);
      expect(await processInfo(pid)).toMatchObject({ name, ppid: process.pid, pgid: pid });
    },
  );

  test.for([
    ['awkward arguments', ['', 'a b', ')', 'x\ny', '"', 'é😀', '', '']],
    ['1 MB of arguments', Array.from({ length: 10 }, (_, at) => String(at).repeat(105_000))],
  ])('reads %s', async ([, words], context) => {
    const { pid } = await start(context, ['plain', ...words]);
    const listed = (await listProcesses({ details: true })).find((row) => row.pid === pid);
    expect(listed.argv).toEqual([specimenProgram(), 'plain', ...words]);
  });

  test('replaces invalid UTF-8 and keeps the fields apart', async (context) => {
    const { pid } = await start(context, ['invalid-text']);
    const info = await processInfo(pid);
    expect(info.name).toBe('a\ufffd\ufffd');
    expect(info.argv).toEqual(['\ufffd', 'named', 'a\ufffd\ufffd', 'b\ufffd', '']);
    expect(checkIdentity(info.identity)).toBe('same');
  });

  test('invents nothing for a zombie', async (context) => {
    const info = await processInfo((await start(context, ['zombie'])).others[0]);
    expect(info).toMatchObject({ state: 'zombie', name: 'specimen' });
    for (const key of ['argv', 'executable', 'identity']) expect(info).not.toHaveProperty(key);
  });

  test("works while libuv's pool is stuck", async (context) => {
    const fifo = join(scratchDirectory(context), 'fifo');
    execFileSync('mkfifo', [fifo]);
    const found = await elsewhere(
      async ({ fs, input, listProcesses }) => {
        const stuck = fs.promises.open(input);
        const rows = await listProcesses();
        fs.closeSync(fs.openSync(input, 'w'));
        await stuck;
        return rows.some((row) => row.pid === process.pid);
      },
      { input: fifo, env: { UV_THREADPOOL_SIZE: '1' } },
    );
    expect(found).toBe(true);
  });
});
