// What is particular to macOS. PROCGUARD_BINARIES must name a build of model/Makefile.
import assert from 'node:assert/strict';
import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { checkIdentity, identify, probe, processInfo, run, spawn } from 'procguard';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'procguard-'));
after(() => rmSync(scratch, { recursive: true }));

const sayDisclaimed = ['sh', ['-c', 'printf "$MODEL_DISCLAIMED"']];

async function firstNumber(child) {
  return Number((await once(child.stdout, 'data'))[0]);
}

for (const containment of ['tree', 'group']) {
  test(`${containment}: only a child that asks is disclaimed, and a probe asks`, async () => {
    assert.equal((await run(...sayDisclaimed, { containment })).stdout, '');
    assert.equal((await run(...sayDisclaimed, { containment, disclaim: true })).stdout, 'yes');
    assert.equal((await probe(...sayDisclaimed, { containment, parse: String })).value, 'yes');
  });

  test(`${containment}: what posix_spawn cannot start is started, or explained`, async () => {
    writeFileSync(join(scratch, 'bare'), 'pwd', { mode: 0o755 });
    for (const file of [join(scratch, 'bare'), './bare']) {
      const { stdout } = await run(file, [], { containment, cwd: scratch, disclaim: true });
      assert.equal(stdout, `${scratch}\n`);
    }
    assert.equal((await run('no-such-command', [], { containment })).error.code, 'ENOENT');
    const { error } = await run('true', [], { containment, cwd: join(scratch, 'absent') });
    assert.match(error.message, /absent/);
  });

  test(`${containment}: an exit that is announced before it can be waited for arrives`, async () => {
    for (let code = 0; code < 20; code++) {
      const { exitCode, cleanup } = await run('sh', ['-c', `exit ${code}`], { containment });
      assert.deepEqual([exitCode, cleanup.survivors], [code, []]);
    }
  });
}

const escapes = {
  'its session': 'env -i sleep 60 & echo $!',
  'its mark': '(setsid sleep 60 & echo $!)',
  "its parent's unique id": `
    id=$(( $(cut -d' ' -f22 /proc/$$/stat) << 22 | $$ ))
    kill -STOP $PPID
    setsid env -i MODEL_PARENT_ID=$id sh -c 'echo $$; exec sleep 60' &`,
};
for (const [clue, script] of Object.entries(escapes)) {
  test(`an orphan is found by ${clue}`, async () => {
    const child = spawn('bash', ['-c', script]);
    const orphan = await firstNumber(child);
    await child.exited;
    await until(async () => (await processInfo(orphan)).name === 'sleep');
    await child.stop();
    assert.equal(isAlive(orphan), false);
  });
}

test("the reaper goes over Node's SIGINT handler, which is not reported as one-shot", async () => {
  const host = plainSpawn(process.execPath, [
    '-e',
    `const { pid } = require('procguard').spawn('sleep', ['60'], { containment: 'group' });
    fs.writeSync(1, String(pid));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);`,
  ]);
  const child = await firstNumber(host);
  host.kill('SIGINT');
  assert.deepEqual(await once(host, 'exit'), [null, 'SIGINT']);
  await untilGone(child);
});

test('a process keeps its identity when its file is deleted, and an empty argv[0]', async () => {
  const file = join(scratch, 'sleeper');
  copyFileSync('/bin/sleep', file);
  const child = plainSpawn(file, ['60']);
  const unnamed = plainSpawn('bash', ['-c', 'exec -a "" sleep 60']);
  try {
    const identity = identify(child.pid);
    rmSync(file);
    assert.equal(checkIdentity(identity), 'same');
    await until(async () => (await processInfo(unnamed.pid)).argv?.join() === ',60');
  } finally {
    await Promise.all([child, unnamed].map((each) => each.kill() && once(each, 'exit')));
  }
});
