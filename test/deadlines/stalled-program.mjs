import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { childrenOf } from '../gauntlet/inspect.mjs';
import { until } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { compile } from '../identity/specimens.mjs';

/** A program whose exec stalls until `free` is called, or the kernel ends the lease after 45 s. */
export async function stalledProgram(context) {
  const file = join(scratchDirectory(context), 'tool');
  copyFileSync('/bin/true', file);
  const holder = plainSpawn(compile('cc', ['test/deadlines/fixtures/lease.c']), [file]);
  const exited = once(holder, 'exit');
  const [first] = await Promise.race([once(holder.stdout, 'data'), exited]);
  need(context, first !== 77, 'this file system has no leases');
  const free = () => holder.stdin.end() && exited;
  context.onTestFinished(free);
  const leavesNothing = () =>
    until(() => childrenOf(process.pid).every((pid) => pid === holder.pid), 'nothing is left');
  return { file, free, leavesNothing };
}
