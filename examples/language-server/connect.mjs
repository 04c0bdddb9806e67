import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { spawn } from 'procguard';
import { createMessageConnection } from 'vscode-jsonrpc/node';

const SHUTDOWN_LIMIT = 2000;

/** Starts a language server and returns a vscode-jsonrpc connection to it. */
export async function connect(command, args, options) {
  const server = spawn(command, args, {
    ...options,
    stdio: ['pipe', 'pipe', 'inherit'],
    // If the server crashes, its workers go with it.
    leftovers: 'stop',
  });
  await once(server, 'spawn');
  const connection = createMessageConnection(server.stdout, server.stdin);
  // This rejects the requests that a dead server would leave waiting.
  connection.onClose(() => connection.dispose());
  connection.listen();

  async function askToExit() {
    await connection.sendRequest('shutdown');
    await connection.sendNotification('exit');
    await server.ended;
  }

  /** Asks as the protocol prescribes, then stops whatever is left. */
  async function stop() {
    // A server that has crashed cannot be asked, and one that is wedged never answers.
    await Promise.race([askToExit().catch(() => {}), delay(SHUTDOWN_LIMIT, null, { ref: false })]);
    return server.stop();
  }

  return { server, connection, stop };
}
