import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { example, familyOf, pidsOf, startApplication } from '../helpers/application.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';

/** The server keeps its temporary files in `directory`, since a crash leaves them behind. */
function start(context, directory, ...args) {
  const env = { ...process.env, TMPDIR: directory };
  return startApplication(context, process.execPath, args, { env });
}

async function startDiagnosing(context) {
  const directory = scratchDirectory(context);
  const file = join(directory, 'wrong.ts');
  writeFileSync(file, "export const count: number = 'three';\n");
  writeFileSync(join(directory, 'tsconfig.json'), '{"compilerOptions":{"lib":["es5"],"types":[]}}');
  const host = start(context, directory, example('language-server/main.mjs'), file);
  await host.printed(/wrong\.ts:1: Type 'string' is not assignable to type 'number'/);
  return { host, ...(await wedgeCompiler(host)) };
}

/** A healthy tsserver leaves when its parent does, which would prove nothing about the guard. */
async function wedgeCompiler(host) {
  const isCompiler = ({ cmd }) => cmd.includes('tsserver.js');
  const compiler = await until(() => familyOf(host.pid).find(isCompiler));
  process.kill(compiler.pid, 'SIGSTOP');
  const family = pidsOf(familyOf(host.pid));
  return { server: compiler.ppid, compiler: compiler.pid, family };
}

if (process.platform !== 'win32') {
  test.for([
    ['a stop', ({ host }) => host.stdin.end(), 'code 0'],
    ['a crash of the server', ({ server }) => process.kill(server, 'SIGKILL'), 'SIGKILL'],
  ])('tsserver is gone after %s', async ([, end, status], context) => {
    const session = await startDiagnosing(context);
    end(session);

    await session.host.printed(new RegExp(`ended with ${status}; 0 left running`));
    expect([session.server, session.compiler].filter(isAlive)).toEqual([]);
    expect((await session.host.finished()).code).toBe(0);
  });

  test('tsserver is gone after SIGKILL of the host', async (context) => {
    const { host, family, compiler } = await startDiagnosing(context);
    expect(family).toContain(compiler);
    process.kill(host.pid, 'SIGKILL');
    await untilGone(...family);
  });

  test('under vscode-languageclient, neither a restart nor a stop leaves one', async (context) => {
    const host = start(context, scratchDirectory(context), fixture('examples/extension.cjs'));
    await host.printed(/running 1/);
    const first = await wedgeCompiler(host);

    process.kill(first.server, 'SIGKILL');
    await host.printed(/running 2/);
    expect(isAlive(first.compiler)).toBe(false);

    const second = await wedgeCompiler(host);
    host.stdin.write('\n');
    await host.printed(/deactivated/);
    expect([second.server, second.compiler].filter(isAlive)).toEqual([]);
  });
}
