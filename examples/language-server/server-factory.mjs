import { once } from 'node:events';
import { spawn } from 'procguard';

/**
 * Server options for vscode-languageclient. That client never kills a server which a factory made,
 * so the guard owns shutdown:
 *
 *     const server = guardedServer('rust-analyzer', []);
 *     const client = new LanguageClient('rust', server.start, clientOptions);
 *     export const deactivate = () => client.stop().finally(server.stop);
 *
 * @param {string} command
 * @param {string[]} args
 * @param {{ cwd?: string, env?: NodeJS.ProcessEnv, gracePeriod?: number }} [options]
 */
export function guardedServer(command, args, options) {
  /** @type {import('procguard').GuardedChild | undefined} */
  let current;

  async function stop() {
    await current?.stop();
  }

  async function start() {
    // The client calls this again for each restart, whatever became of the last server.
    await stop();
    current = spawn(command, args, { ...options, leftovers: 'stop' });
    await once(current, 'spawn');
    return current;
  }

  return { start, stop };
}
