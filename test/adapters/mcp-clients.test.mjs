import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client as Client2 } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { GuardedStdioTransport } from 'procguard/mcp';
import { describe, expect, test } from 'vitest';
import { familyOf, pidsOf, startApplication } from '../helpers/application.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';

const clientInfo = { name: 'test', version: '1.0.0' };
const server = fixture('mcp/server.mjs');

describe.for([
  ['@modelcontextprotocol/sdk 1.x', Client1],
  ['@modelcontextprotocol/client 2.x', Client2],
])('%s', ([, Client]) => {
  async function connect(context, parameters) {
    const client = new Client(clientInfo);
    const transport = new GuardedStdioTransport({ ...parameters, gracePeriod: 100 });
    context.onTestFinished(() => transport.close());
    const errors = [];
    client.onerror = (error) => errors.push(error);
    await client.connect(transport);
    const { content } = await client.callTool({ name: 'pids' });
    return { client, transport, errors, pids: JSON.parse(content[0].text) };
  }

  test('closing ends npx and a server that ignores the end of its input', async (context) => {
    const { client, transport, errors, pids } = await connect(context, throughNpx(context));
    const family = [transport.pid, ...pidsOf(familyOf(transport.pid))];
    expect(family.slice(1)).toEqual(expect.arrayContaining(pids));

    await client.close();

    expect(family.filter(isAlive)).toEqual([]);
    expect(errors).toEqual([]);
  });

  test('a crash rejects the request, gives the status and ends the daemon', async (context) => {
    const parameters = { command: process.execPath, args: [server] };
    const { client, errors, pids } = await connect(context, parameters);

    await expect(client.callTool({ name: 'crash' })).rejects.toThrow(/closed/);

    expect(errors).toMatchObject([{ code: 'ERR_PROCGUARD_DISCONNECTED', exitCode: 7 }]);
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test('a missing command rejects connect()', async () => {
    const transport = new GuardedStdioTransport({ command: 'no-such-mcp-server' });
    await expect(new Client(clientInfo).connect(transport)).rejects.toMatchObject({
      code: 'ENOENT',
    });
  });
});

test('SIGKILL of the client ends npx and the server', async (context) => {
  const parameters = JSON.stringify({ ...throughNpx(context), gracePeriod: 100 });
  const host = startApplication(context, process.execPath, [fixture('mcp/client.mjs'), parameters]);
  const pids = JSON.parse((await host.printed(/pids (.*)\n/))[1]);
  const family = pidsOf(familyOf(host.pid));
  expect(family).toEqual(expect.arrayContaining(pids));

  process.kill(host.pid, 'SIGKILL');

  await untilGone(...family);
});

test('the 2.x client can negotiate with a server that exits when asked', async (context) => {
  const log = join(scratchDirectory(context), 'pids');
  const args = [fixture('mcp/strict-server.mjs'), log];
  const client = new Client2(clientInfo, { versionNegotiation: { mode: 'auto' } });

  await client.connect(new GuardedStdioTransport({ command: process.execPath, args }));
  expect(client.getServerVersion().name).toBe('strict');
  await client.close();

  const pids = readFileSync(log, 'utf8').trim().split('\n').map(Number);
  expect(pids.map(isAlive)).toEqual([false, false]);
});

/** Makes the server the command of a local package, which npx runs without a registry. */
function throughNpx(context) {
  const cwd = scratchDirectory(context);
  const bin = join(cwd, 'node_modules', '.bin');
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{}');
  const script = `#!/usr/bin/env node\nimport(${JSON.stringify(pathToFileURL(server))});\n`;
  writeFileSync(join(bin, 'stubborn-server'), script, { mode: 0o755 });
  writeFileSync(join(bin, 'stubborn-server.cmd'), '@node "%~dp0stubborn-server"\r\n');
  const env = { npm_config_cache: join(cwd, 'cache'), npm_config_update_notifier: 'false' };
  return { command: 'npx', args: ['--offline', '--no', 'stubborn-server'], cwd, env };
}
