import type { ChildProcess } from 'node:child_process';
import { addon, Detail, failureCode, readRowsSync } from '../binding/index.js';
import {
  checkObject,
  checkPid,
  invalidType,
  invalidValue,
  ProcguardError,
  systemError,
} from '../errors/index.js';
import { type Guard, hookHost, isPublicFace, NativeTree, TreeGuard } from '../guard/index.js';
import {
  type Face,
  GUARD_OPTIONS,
  type GuardOptions,
  type GuardSettings,
  toGuardSettings,
  warnOfIgnored,
} from '../request/index.js';
import { selfAndAncestors } from '../snapshot/index.js';
import { checkEnforceable, warnOfNoKeeper } from './enforcement.js';
import { toPolicy } from './native.js';
import { guardOver } from './plan.js';

const GUARD: Face = { name: 'guard()', leftovers: 'keep', ignores: ['terminal', 'disclaim'] };

type Adoptable = Pick<ChildProcess, 'pid'> & Partial<Pick<ChildProcess, 'exitCode' | 'signalCode'>>;

/**
 * Guards a process that something else started: its group if it leads one, otherwise the process
 * and its visible descendants. For a process that is already gone, the guard has already ended.
 */
export function guard(target: Adoptable | number, options: GuardOptions = {}): Guard {
  checkObject('options', options);
  const settings = toGuardSettings(options, GUARD);
  if (isPublicFace(target)) {
    warnOfIgnored(options, GUARD_OPTIONS, 'guard() of a process that procguard started');
    return target;
  }
  if (settings.containment === 'tree') {
    const reason =
      "cannot be 'tree' for a process that already runs: start it with spawn() or wrap()";
    throw invalidValue('options.containment', reason, 'tree');
  }
  return adopt(livePid(target), settings);
}

export function adopt(pid: number | undefined, settings: GuardSettings): TreeGuard {
  if (pid === 1 || (pid !== undefined && selfAndAncestors().has(pid))) throw protectedError(pid);
  const [row] = pid === undefined ? [] : readRowsSync(Detail.identity, pid);
  if (!row) return guardOver(undefined, { ...settings, containment: 'group' });

  checkEnforceable(addon(), settings);
  if (process.platform !== 'win32') warnOfNoKeeper(settings);
  hookHost();
  const { id, started, failed } = addon().adoptTree({
    ...toPolicy(settings),
    pid: row.pid,
    startMarker: row.startMarker,
  });
  const adopted = new TreeGuard(new NativeTree(id), {
    label: settings.label,
    containment: 'group',
    ownsLeader: false,
  });
  const image = { executable: row.executable ?? row.name, fileId: row.fileId ?? '' };
  adopted.accept({ started: started && { ...started, ...image }, failed });
  if (!failed || failureCode(failed) === 'ESRCH') return adopted;
  if (failureCode(failed) === 'EINVAL') throw protectedError(row.pid);
  const cause = systemError(failed.errno, failed.syscall);
  throw new ProcguardError(
    'ERR_PROCGUARD_SYSTEM',
    `Cannot guard process ${pid} (${cause.message})`,
    { cause },
  );
}

// Once Node has reaped a child, its pid may be a stranger's.
function livePid(target: Adoptable | number): number | undefined {
  if (typeof target === 'number') {
    checkPid('target', target);
    return target;
  }
  if (typeof target !== 'object' || target === null || !('pid' in target || 'exitCode' in target)) {
    throw invalidType('target', 'of type number or an instance of ChildProcess', target);
  }
  if (target.pid === undefined || (target.exitCode ?? target.signalCode ?? null) !== null)
    return undefined;
  checkPid('target.pid', target.pid);
  return target.pid;
}

function protectedError(pid: number): ProcguardError {
  const message = `Cannot guard process ${pid}: it is init, this process, an ancestor, or the leader of this process's group`;
  return new ProcguardError('ERR_PROCGUARD_PROTECTED', message);
}
