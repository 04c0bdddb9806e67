import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { familyOf, packageRoot, pidsOf, startApplication } from '../helpers/application.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

export const PRELOAD = ['--import', 'procguard/register'];

/** A folder with these files, all executable, in which the package is installed as a link. */
export function makeProject(context, files) {
  const project = scratchDirectory(context);
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(packageRoot, join(project, 'node_modules', 'procguard'));
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(project, name), text, { mode: 0o755 });
  }
  return project;
}

export function startNode(context, cwd, args, env) {
  return startApplication(context, process.execPath, args, {
    cwd,
    env: { ...process.env, ...env },
  });
}

export async function expectToEndWith(host, pids) {
  expect(pids.length).toBeGreaterThan(0);
  expect(pids.filter(isAlive)).toEqual(pids);
  process.kill(host.pid, 'SIGKILL');
  await untilGone(...pids);
}

/** Resolves once the keepers have done all that they ever will. */
export async function killAndSettle(host) {
  const keepers = familyOf(host.pid).filter(({ name }) => name.startsWith('procguard-keep'));
  process.kill(host.pid, 'SIGKILL');
  await untilGone(host.pid, ...pidsOf(keepers));
}
