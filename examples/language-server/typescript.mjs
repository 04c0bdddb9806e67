import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { connect } from './connect.mjs';

const { resolve } = createRequire(import.meta.url);

/** typescript-language-server, which runs the compiler in a `tsserver` process of its own. */
export const typescriptServer = {
  command: process.execPath,
  args: [resolve('typescript-language-server/lib/cli.mjs'), '--stdio'],
  initializationOptions: {
    disableAutomaticTypingAcquisition: true,
    tsserver: { path: resolve('typescript/lib/tsserver.js'), useSyntaxServer: 'never' },
  },
};

/** Starts the server, opens `file`, and calls `onDiagnostics` whenever its diagnostics change. */
export async function watchDiagnostics(file, onDiagnostics) {
  const { command, args, initializationOptions } = typescriptServer;
  const text = readFileSync(file, 'utf8');
  const session = await connect(command, args);
  const { connection } = session;
  connection.onNotification('textDocument/publishDiagnostics', ({ diagnostics }) =>
    onDiagnostics(diagnostics),
  );
  await connection.sendRequest('initialize', {
    processId: process.pid,
    rootUri: pathToFileURL(dirname(file)).href,
    capabilities: { textDocument: { publishDiagnostics: {} } },
    initializationOptions,
  });
  await connection.sendNotification('initialized', {});
  await connection.sendNotification('textDocument/didOpen', {
    textDocument: { uri: pathToFileURL(file).href, languageId: 'typescript', version: 1, text },
  });
  return session;
}
