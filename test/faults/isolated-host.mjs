import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { launchHost } from '../gauntlet/host.mjs';
import { inNamespace } from '../helpers/namespace.mjs';

const script = fileURLToPath(new URL('host/main.mjs', import.meta.url));

// PID 1 outlives the host, so that the end of the namespace does not do the work under test. Its
// second mount of proc still shows every process when /proc does not.
const init = `
  mount -t proc proc "$0/proc" || exit
  ("$@" 3>&1 </dev/null)
  echo "{\\"status\\": $?}"
  read -r _`;

export const modes = ['tree', 'group'].flatMap((containment) =>
  ['spawn', 'run'].map((api) => ({ api, containment })),
);

/**
 * Runs `scenario` in a host that has PID and mount namespaces of its own. It travels as text, and
 * gets the tools of host/main.mjs and the fields of `input`, which names an `api` and a
 * `containment`. `via` is a command that the host's is appended to.
 *
 * Resolves once the host has exited by itself, with its shell `status`, the scenario's `result`,
 * the `warnings`, and the processes that were `left` while the host still lived.
 */
export async function inIsolatedHost(context, { via = [], env, ...input }, scenario) {
  const directory = mkdtempSync(join(tmpdir(), 'procguard-'));
  mkdirSync(join(directory, 'proc'));
  const plan = JSON.stringify({ source: String(scenario), input, directory });
  const command = ['-c', init, directory, ...via, process.execPath, script, plan];
  const host = launchHost(...inNamespace('sh', command), { env });
  context.onTestFinished(async () => {
    await host.dispose();
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  });
  const status = await host.next('status');
  const outcome = status === 0 ? await host.next('outcome') : { stderr: host.stderr };
  return { status, ...outcome };
}
