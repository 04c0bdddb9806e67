import { readFileSync } from 'node:fs';
import { addon, tryKeeperPath } from '../binding/index.js';
import { type GuardSettings, type Leftovers, toGuardSettings } from '../request/index.js';
import type { StopOrder } from '../signal/index.js';
import { sharesTerminal, wrapperFor } from '../start/index.js';
import { currentParent, findCaller } from './callers.js';
import { complainOf } from './output.js';
import { OWN_FAILURE, type RunPlan, runInNode } from './run-in-node.js';

interface RunFlags {
  timeout?: number;
  grace?: number;
  stopOrder?: StopOrder;
  leftovers?: Leftovers;
  spareShared?: boolean;
  spareDaemons?: boolean;
  spare?: string[];
  maxMemory?: number;
  maxProcesses?: number;
  maxCpu?: number;
  quiet?: boolean;
}

/** Never touches `process.stdout` while the command runs: that would make a pipe non-blocking. */
export async function runCommand(command: string[], flags: RunFlags): Promise<never> {
  try {
    const parent = currentParent();
    const plan: RunPlan = {
      command,
      settings: toSettings(flags),
      timeout: flags.timeout ?? 0,
      quiet: flags.quiet === true,
      parent,
      caller: findCaller(parent),
    };
    if (process.platform !== 'win32' && typeof tryKeeperPath() === 'string') becomeWrapper(plan);
    return await runInNode(plan);
  } catch (error) {
    complainOf(error);
    process.exit(OWN_FAILURE);
  }
}

function toSettings(flags: RunFlags): GuardSettings {
  const { grace, stopOrder, leftovers, maxMemory, maxProcesses, maxCpu } = flags;
  const settings = toGuardSettings(
    {
      gracePeriod: grace,
      stopOrder,
      leftovers,
      spare: { shared: flags.spareShared, daemons: flags.spareDaemons, programs: flags.spare },
      resources: { memoryBytes: maxMemory, processes: maxProcesses, cpuMs: maxCpu },
    },
    { name: 'procguard run', leftovers: 'stop' },
  );
  const shares = sharesTerminal({ settings, slots: [0, 1, 2], detached: false });
  return { ...settings, terminal: shares ? 'inherit' : 'none' };
}

/** Replaces Node with the wrapper, under the same pid. Returns if that cannot be executed. */
function becomeWrapper({ command, settings, timeout, quiet, parent, caller }: RunPlan): void {
  const wrapper = wrapperFor(settings, command, caller);
  const words = [wrapper.command, ...wrapper.args, '--stop-on-term'];
  words.push(`--timeout=${timeout}`, `--report=${quiet ? 'nothing' : 'all'}`);
  if (settings.terminal === 'none') words.push('--own-session');
  // A parent outside this container has no pid here.
  if (parent > 0) words.push(`--parent=${parent}`);
  restoreChannel();
  const argv = [...[...words, '--'].map((word) => Buffer.from(word)), ...asGiven(command)];
  addon().replaceProcess(argv, process.versions.deno === undefined);
}

/** Node has replaced the bytes that are not UTF-8. The command is the end of our own arguments. */
function asGiven(command: string[]): Buffer[] {
  const original = addon().readArgumentBytes(process.pid).slice(-command.length);
  return command.map((word, index) => {
    const bytes = original[index];
    return bytes?.toString() === word ? bytes : Buffer.from(word);
  });
}

/** Node takes an `'ipc'` slot for its own, and removes the variables that describe it. */
function restoreChannel(): void {
  const descriptor = (process.channel as { fd?: number } | undefined)?.fd;
  if (descriptor === undefined) return;
  process.env.NODE_CHANNEL_FD = String(descriptor);
  try {
    const original = readFileSync('/proc/self/environ', 'latin1');
    const [, mode] = /(?:^|\0)NODE_CHANNEL_SERIALIZATION_MODE=(\w+)/.exec(original) ?? [];
    if (mode) process.env.NODE_CHANNEL_SERIALIZATION_MODE = mode;
  } catch {
    // Only Linux keeps it there. The command then assumes Node's default, JSON.
  }
}
