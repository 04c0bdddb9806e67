// A scenario is a function that runs in a host of its own. It travels as text, so it can use only
// globals and its argument: the tools of hosts/scenario.mjs and the fields of `input`.
import { fileURLToPath } from 'node:url';
import { launchHost } from './host.mjs';

const script = fileURLToPath(new URL('hosts/scenario.mjs', import.meta.url));

export function scenarioCommand(scenario, input = {}, nodeFlags = []) {
  const plan = JSON.stringify({ source: String(scenario), input });
  return [process.execPath, [...nodeFlags, script, plan]];
}

/** Runs a command as a host, which is killed when the test ends. */
export function hostOf(context, command, options) {
  const host = launchHost(...command, options);
  context.onTestFinished(() => host.dispose());
  return host;
}

export function startScenario(context, input, scenario, { nodeFlags, ...options } = {}) {
  return hostOf(context, scenarioCommand(scenario, input, nodeFlags), options);
}
