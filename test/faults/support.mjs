import { capabilities } from 'procguard';
import { expect } from 'vitest';
import { specimen } from '../gauntlet/specimen.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { needNamespace } from '../helpers/namespace.mjs';
import { inIsolatedHost, modes } from './isolated-host.mjs';

/** What `echo` gives when all is well. */
export const ECHOED = { code: 5, signal: null, stdout: 'hello\n', stderr: '0\n' };
/** What `stop` gives, at least, for a tree that needed SIGKILL. */
export const SEEN_EMPTY = { survivors: [], forced: true, alive: false };

export function inEachMode(suite) {
  if (process.platform === 'linux') describeMatrix(modes)('$api, $containment', suite);
}

export function treeOf(context, shape, parameter) {
  const { command, directory } = specimen(context, shape, parameter);
  return { command, directory };
}

/** The scenario's result, from a host that exited by itself, gave `warnings` and left nothing. */
export async function survive(context, { warnings = [], ...options }, scenario) {
  needNamespace(context);
  const { result, ...rest } = await inIsolatedHost(context, options, scenario);
  expect(rest).toEqual({ status: 0, warnings, left: [] });
  return result;
}

/** The scenario ends its own host, with this shell `status`. The specimen must end with it. */
export async function expectEndsWithHost(context, { specimen, status, ...options }, scenario) {
  needNamespace(context);
  const tree = { command: specimen.command, directory: specimen.directory, ready: options.ready };
  const outcome = await inIsolatedHost(context, { ...options, tree }, scenario);
  expect(outcome.status, outcome.stderr).toBe(status);
  await specimen.gone();
}

/** The ways for a host to end that this containment covers, with the status that a shell sees. */
export function hostEndings({ containment }) {
  const abrupt = containment === 'tree' || capabilities().kernelBackstop ? [['SIGKILL', 137]] : [];
  return [['exit', 3], ['SIGTERM', 143], ...abrupt];
}
