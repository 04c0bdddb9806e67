// A released tree outlives the host, and so must whoever reads its output.
import { addon, isFailure, type RelayLink, tryKeeperPath } from '../binding/index.js';
import { systemError } from '../errors/index.js';
import { NativeTree, type TreeDriver } from '../guard/index.js';
import { isRealNode } from '../runtime/index.js';
import type { RelayedLog } from './types.js';

const NOTHING = new Uint8Array();
const warnedOf = new Set<string>();

/** Hands the captured output, and the log, to a relay. Where that cannot be done, it warns. */
export function relayOutput(driver: TreeDriver, hasTerminal: boolean, log?: RelayedLog): void {
  const obstacle = tryToRelay(driver, hasTerminal, log);
  if (obstacle === undefined || warnedOf.has(obstacle)) return;
  warnedOf.add(obstacle);
  warnAtOnce(
    `release() cannot hand over the command's output: ${obstacle}. The command may end with this process, and its further output is not logged.`,
  );
}

function tryToRelay(
  driver: TreeDriver,
  hasTerminal: boolean,
  log: RelayedLog | undefined,
): string | undefined {
  if (!(driver instanceof NativeTree)) return 'the native addon is not loaded';
  if (hasTerminal && process.platform === 'win32') return 'a pseudo-console ends with its host';
  const keeper = tryKeeperPath();
  if (keeper instanceof Error) return 'there is no keeper';
  const rest = log?.rest();
  const relay = driver.relayOutput(keeper, rest?.descriptor, rest?.unwritten ?? NOTHING);
  if (isFailure(relay))
    return `its reader could not be started (${systemError(relay.errno, relay.syscall).message})`;
  if (relay) log?.leaveTo(() => catchUp(relay.link));
  return undefined;
}

function catchUp(link: RelayLink): boolean | Error {
  const answer = addon().catchUpRelay(link);
  return isFailure(answer) ? systemError(answer.errno, answer.syscall) : answer;
}

// `emitWarning` waits for the next tick, which a host that releases and exits never has.
function warnAtOnce(message: string): void {
  const warning = Object.assign(new Error(message), {
    name: 'ProcguardWarning',
    code: 'PROCGUARD_WEAKER_OPTION',
  });
  if (isRealNode()) process.emit('warning', warning);
  else process.emitWarning(warning);
}
