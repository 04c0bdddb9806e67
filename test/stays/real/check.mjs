// What stays, tried on the real programs. `.ci/run programs` runs it as root, under an init, in PID,
// mount and network namespaces of its own.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { root } from '../../../scripts/lib/places.mjs';
import { isAlive, until } from '../../helpers/processes.mjs';
import { OTHER_DAEMONS, SHARED } from './programs.mjs';

assert.equal(process.ppid, 1, 'it must have a PID namespace of its own');

const NOBODY = { uid: 65534, gid: 65534 };
const HOST = `const [line, options] = JSON.parse(process.argv[1]);
  require('procguard').run(line, options).then(({ guard, ...result }) => console.log(JSON.stringify(result)));
  process.stdin.resume();`;

const scratch = mkdtempSync(join(tmpdir(), 'procguard-'));
chownSync(scratch, NOBODY.uid, NOBODY.gid);
const desktop = await startDesktop();
after(() => {
  for (const server of desktop.servers) server.kill();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

async function startDesktop() {
  const x = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-nolisten', 'unix', '-noreset']);
  const DISPLAY = `:${String((await once(x.stdout, 'data'))[0]).trim()}`;
  const env = { XDG_RUNTIME_DIR: scratch, WLR_BACKENDS: 'headless', WLR_RENDERER: 'pixman' };
  const sway = spawn('/usr/bin/sway', ['-c', '/dev/null'], { ...NOBODY, env, stdio: 'ignore' });
  await until(() => readdirSync(scratch).includes('wayland-1'));
  const variables = { DISPLAY, WAYLAND_DISPLAY: join(scratch, 'wayland-1') };
  const onX = {
    GDK_BACKEND: 'x11',
    QT_QPA_PLATFORM: 'xcb',
    MOZ_ENABLE_WAYLAND: '0',
    GSK_RENDERER: 'cairo',
  };
  return { servers: [x, sway], variables: { ...variables, ...onX } };
}

function livePids() {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && isAlive(pid));
}

function nameOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/comm`, 'utf8').trim();
  } catch {
    return undefined;
  }
}

/** Starts the program through `run`, in a host of its own. */
async function started(t, program, options) {
  const cwd = mkdtempSync(join(scratch, 'home-'));
  if (program.asNobody) chownSync(cwd, NOBODY.uid, NOBODY.gid);
  const recent = program.recent ? `${process.env.RECENT_PROGRAMS}:` : '';
  const homes = ['HOME', 'GNUPGHOME', 'SCREENDIR', 'XDG_RUNTIME_DIR', 'TMPDIR'].map((name) => [
    name,
    cwd,
  ]);
  const env = { ...Object.fromEntries(homes), ...desktop.variables, ...program.env };
  Object.assign(env, { PATH: recent + process.env.PATH, USER: 'root', SHELL: '/bin/sh' });
  const place = { cwd, env, ...(program.asNobody && NOBODY) };
  const sh = (line = ':') => execFileSync('sh', ['-ec', line], { ...place, stdio: 'ignore' });
  sh(program.prepare);

  // In this namespace, whatever is new was started by this test.
  const before = new Set(livePids());
  const newcomers = () => livePids().filter((pid) => !before.has(pid));
  t.after(async () => {
    await until(() => {
      const left = newcomers();
      for (const pid of left) spawnSync('kill', ['-KILL', String(pid)]);
      return left.length === 0;
    });
    sh(program.tidy);
  });
  const request = [program.start, { ...place, ...options, shell: true, timeout: 60_000 }];
  const host = spawn(process.execPath, ['-e', HOST, JSON.stringify(request)], { cwd: root });
  const result = JSON.parse((await once(host.stdout, 'data'))[0]);
  const runs = () => newcomers().map(nameOf).includes(program.name);
  return {
    result,
    newcomers,
    runs,
    works: () =>
      program.works ? spawnSync('sh', ['-c', program.works], place).status === 0 : runs(),
    async killHost() {
      host.kill('SIGKILL');
      await once(host, 'exit');
      await until(
        () => !newcomers().map(nameOf).includes('procguard-keepe'),
        'the keeper has gone',
      );
    },
  };
}

const namesIn = (list = []) => list.map(({ name }) => name);

for (const [title, program] of Object.entries(SHARED)) {
  test(`${title} is spared`, async (t) => {
    const { result, works, killHost } = await started(t, program);
    assert.ok(result.ok && result.cleanup.spared, JSON.stringify(result));
    await killHost();
    await until(works, 'it works');
  });

  test(`${title} ends with the host under shared: false`, async (t) => {
    const options = { spare: { shared: false }, leftovers: 'keep' };
    const { runs, newcomers, killHost } = await started(t, program, options);
    await until(runs, `${program.name} runs`);
    await killHost();
    await until(() => newcomers().length === 0, 'nothing is left');
  });
}

for (const [title, program] of Object.entries(OTHER_DAEMONS)) {
  test(`${title} is kept, and ends with the host`, async (t) => {
    const { result, works, newcomers, killHost } = await started(t, program);
    const { kept, spared } = result.cleanup;
    assert.ok(result.ok && !spared && namesIn(kept).includes(program.name), JSON.stringify(result));
    await until(works, 'it works');
    await killHost();
    await until(() => newcomers().length === 0, 'nothing is left');
  });
}
