import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { getDefaultEnvironment, StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { GuardedStdioTransport } from 'procguard/mcp';
import { expect, test, vi } from 'vitest';
import { isAlive, until } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const ECHO = 'process.stdin.pipe(process.stdout)';
const STAY = 'setInterval(() => {}, 60_000)';
const note = (method, params) => ({ jsonrpc: '2.0', method, params });

/** A transport to a Node script, which can `say(method, params)`, and all that it reports. */
function transportTo(context, script, parameters) {
  const say = `const say = (method, params) => console.log(JSON.stringify({ jsonrpc: '2.0', method, params }));`;
  const transport = new GuardedStdioTransport({
    command: process.execPath,
    args: ['-e', say + script],
    gracePeriod: 30_000,
    ...parameters,
  });
  const seen = { messages: [], errors: [], closes: 0 };
  transport.onmessage = (message) => seen.messages.push(message);
  transport.onerror = (error) => seen.errors.push(error);
  transport.onclose = () => seen.closes++;
  context.onTestFinished(async () => {
    const pid = transport.child?.pid;
    const leaked = pid !== undefined && isAlive(pid);
    await transport.child?.stop({ gracePeriod: 0 });
    expect(leaked).toBe(false);
  });
  return { transport, seen };
}

test('the server inherits what the SDK passes on, and no secret', async (context) => {
  context.onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('API_TOKEN', 'secret');
  vi.stubEnv('LOGNAME', '() { :; }');
  vi.stubEnv('TERM', 'inherited');
  const env = { GIVEN: 'yes', USER: 'given' };
  const { transport, seen } = transportTo(context, `say('env', process.env); ${ECHO}`, { env });
  await transport.start();
  await transport.close();

  const inherited = seen.messages[0].params;
  expect(inherited).toMatchObject({ ...getDefaultEnvironment(), ...env });
  expect(Object.keys(inherited)).not.toContain('API_TOKEN');
  expect(Object.keys(inherited)).not.toContain('LOGNAME');
});

test('pid is set while connected, and cwd applies', async (context) => {
  const cwd = scratchDirectory(context);
  const script = `say('me', [process.pid, process.cwd()]); ${ECHO}`;
  const { transport, seen } = transportTo(context, script, { cwd });
  expect([transport.pid, transport.stderr]).toEqual([null, null]);
  await transport.start();
  const { pid } = transport;
  await transport.close();

  expect(seen.messages).toEqual([note('me', [pid, cwd])]);
  expect(transport.pid).toBe(null);
});

test('piped stderr can be read before start', async (context) => {
  const script = `console.error('early'); ${ECHO}`;
  const { transport } = transportTo(context, script, { stderr: 'pipe' });
  const stderr = text(transport.stderr);
  await transport.start();
  await transport.close();
  expect(await stderr).toBe('early\n');
});

test('stderr that is read only after a crash is complete', async (context) => {
  const script = `process.stderr.write('x'.repeat(60_000), () => process.exit(3))`;
  const { transport, seen } = transportTo(context, script, { stderr: 'pipe' });
  await transport.start();
  await until(() => seen.closes);
  expect(await text(transport.stderr)).toHaveLength(60_000);
});

const LOUD = `process.stderr.write('x'.repeat(3 * 2 ** 20) + 'end', () => say('up')); ${ECHO}`;

test('stderr that nobody reads does not block the server, and its newest part is kept', async (context) => {
  const { transport, seen } = transportTo(context, LOUD, { stderr: 'pipe' });
  await transport.start();
  await until(() => seen.messages.length);
  await transport.close();
  const kept = await text(transport.stderr);
  expect(kept.replace(/x+/, (all) => all.length)).toBe(
    `\n[... ${2 ** 21 + 3} bytes omitted ...]\n${2 ** 20 - 3}end`,
  );
});

test('a reader of stderr that pauses loses nothing, and one that leaves blocks nothing', async (context) => {
  const { transport, seen } = transportTo(context, LOUD, { stderr: 'pipe' });
  transport.stderr.read(0);
  await transport.start();
  await until(() => transport.child.stderr.isPaused());
  const all = text(transport.stderr);
  await until(() => seen.messages.length);
  await transport.close();
  expect((await all).length).toBe(3 * 2 ** 20 + 3);

  await transport.start();
  for await (const _ of transport.stderr) break;
  await until(() => seen.messages.length === 2);
  await transport.close();
});

test('send waits for a server that is not reading', async (context) => {
  const gate = join(scratchDirectory(context), 'gate');
  const script = `say('up'); const timer = setInterval(() => {
    if (fs.existsSync(${JSON.stringify(gate)})) clearInterval(timer), ${ECHO};
  }, 10)`;
  const { transport, seen } = transportTo(context, script);
  await transport.start();
  const messages = [note('large', 'é'.repeat(2_000_000)), note('small')];
  let sent = 0;
  const sending = Promise.all(messages.map((each) => transport.send(each).then(() => sent++)));
  await until(() => seen.messages.length);
  expect(sent).toBe(0);

  writeFileSync(gate, '');
  await sending;
  await transport.close();
  expect(seen.messages.slice(1)).toEqual(messages);
});

const HOLD_STDIN = `require('node:child_process').spawn('sleep', ['60'], { stdio: 'inherit' })`;

test.for([
  ['the pipe breaks', 'process.exit(5)'],
  ['a descendant holds the pipe', `${HOLD_STDIN}; process.exit(5)`],
])('a waiting send is rejected with the exit status when %s', async ([, script], context) => {
  const { transport, seen } = transportTo(context, script);
  await transport.start();
  await expect(transport.send(note('large', 'x'.repeat(4_000_000)))).rejects.toMatchObject({
    exitCode: 5,
  });
  expect(seen).toMatchObject({ errors: [{ exitCode: 5 }], closes: 1 });
});

test('stray lines and a throwing listener do not end the connection', async (context) => {
  const script = `console.log('\\x1b[2Jstarting\\n\\nnull\\n{"level":"info"}'); ${ECHO}`;
  const { transport, seen } = transportTo(context, script);
  const record = transport.onmessage;
  transport.onmessage = (message) => {
    if (message.method === 'bad') throw new Error('from the listener');
    record(message);
  };
  await transport.start();
  await transport.send(note('bad'));
  await transport.send(note('good'));
  await transport.close();

  expect(seen.messages).toEqual([note('good')]);
  expect(seen.errors.map(({ message }) => message)).toEqual([
    'The MCP server wrote a line that is not a JSON-RPC 2.0 message: null',
    'The MCP server wrote a line that is not a JSON-RPC 2.0 message: {"level":"info"}',
    'from the listener',
  ]);
});

test("lines that are not JSON are skipped, as by the SDK's own transport", async () => {
  const lines = ['Starting...', '{"cut": ', '{"level":"info"}', JSON.stringify(note('up'))];
  const server = {
    command: process.execPath,
    args: ['-e', `console.log(process.argv[1]); ${ECHO}`, lines.join('\n')],
  };
  for (const Transport of [StdioClientTransport, GuardedStdioTransport]) {
    const transport = new Transport(server);
    transport.onerror = vi.fn();
    const first = new Promise((onmessage) => Object.assign(transport, { onmessage }));
    await transport.start();
    expect(await first).toEqual(note('up'));
    await transport.close();
    expect(transport.onerror).toHaveBeenCalledOnce();
  }
});

test('the last of them is named if the server then ends', async (context) => {
  const script = String.raw`console.log('Starting\n\x1b[31mNo API key\x1b[0m\n'); process.exitCode = 2`;
  const { transport, seen } = transportTo(context, script);
  await transport.start();
  await until(() => seen.closes);
  const message = expect.stringMatching(/code 2\. Its last line that was not JSON: No API key$/);
  expect(seen.errors).toMatchObject([{ code: 'ERR_PROCGUARD_DISCONNECTED', message }]);
});

test('a byte order mark, CRLF and a missing last newline read like clean lines', async (context) => {
  const [first, last] = [note('first'), note('last')];
  const output = `\uFEFF${JSON.stringify(first)}\r\n${JSON.stringify(last)}`;
  const script = `process.stdout.write(${JSON.stringify(output)}); ${ECHO}`;
  const { transport, seen } = transportTo(context, script);
  await transport.start();
  await transport.close();
  expect(seen).toEqual({ messages: [first, last], errors: [], closes: 1 });
});

test.for([undefined, 1000])('an endless line closes it (limit %s)', async (limit, context) => {
  const script = `say('fits'); process.stdin.on('end', process.exit).resume();
    const more = () => process.stdout.write('x'.repeat(65_536), () => setImmediate(more)); more()`;
  const { transport, seen } = transportTo(context, script, { maxBufferSize: limit });
  await transport.start();
  await until(() => seen.closes);

  expect(seen.messages).toEqual([note('fits')]);
  expect(seen.errors).toMatchObject([{ code: 'ERR_PROCGUARD_BAD_MESSAGE' }]);
  expect(seen.errors[0].message).toContain(`more than ${limit ?? 10_485_760} bytes`);
});

test('close lets the server finish by itself, however often it is called', async (context) => {
  const script = `process.stdin.on('end', () => setTimeout(say, 100, 'bye')).resume()`;
  const { transport, seen } = transportTo(context, script);
  await transport.close();
  await transport.start();
  await Promise.all([transport.close(), transport.close()]);
  await transport.close();

  expect(await transport.child.exited).toEqual({ code: 0, signal: null });
  expect(seen).toEqual({ messages: [note('bye')], errors: [], closes: 1 });
});

test('it can be started again after it has closed, but not twice at once', async (context) => {
  const script = `console.error('run'); ${ECHO}`;
  const { transport, seen } = transportTo(context, script, { stderr: 'pipe' });
  for (const method of ['first', 'second']) {
    await expect(transport.send(note(method))).rejects.toThrow('Not connected');
    await transport.start();
    await expect(transport.start()).rejects.toThrow('already started');
    await transport.send(note(method));
    await transport.close();
    expect(await text(transport.stderr)).toBe('run\n');
  }
  expect(seen).toEqual({ messages: [note('first'), note('second')], errors: [], closes: 2 });
});

test('a failure to start rejects, and is reported once', async (context) => {
  const { transport, seen } = transportTo(context, '', { command: 'no-such-mcp-server' });
  await expect(transport.start()).rejects.toMatchObject({ code: 'ENOENT' });
  expect(seen).toMatchObject({ errors: [{ code: 'ENOENT' }], closes: 1 });
});

if (process.platform !== 'win32') {
  test('death by a signal is reported after the last message', async (context) => {
    const { transport, seen } = transportTo(context, `say('last'); process.kill(process.pid, 9)`);
    await transport.start();
    await until(() => seen.closes);
    expect(seen.messages).toEqual([note('last')]);
    expect(seen.errors).toMatchObject([{ exitCode: null, signal: 'SIGKILL' }]);
    expect(seen.errors[0].message).toContain('was ended by SIGKILL');
  });

  test('a server that closes its output but stays is stopped', async (context) => {
    const script = `fs.closeSync(1); ${STAY}`;
    const { transport, seen } = transportTo(context, script, { gracePeriod: 100 });
    await transport.start();
    await until(() => seen.closes);
    expect(seen.errors).toMatchObject([{ code: 'ERR_PROCGUARD_DISCONNECTED' }]);
  });
}

test.for([
  [undefined, TypeError, '"server"'],
  [{}, TypeError, '"server.command"'],
  [{ command: 'x', args: '--flag' }, TypeError, '"server.args"'],
  [{ command: 'x', env: ['A=1'] }, TypeError, '"server.env"'],
  [{ command: 'x', gracePeriod: -1 }, RangeError, '"server.gracePeriod"'],
  [{ command: 'x', maxBufferSize: '1' }, TypeError, '"server.maxBufferSize"'],
  [{ command: 'x', maxBufferSize: Number.NaN }, RangeError, '"server.maxBufferSize"'],
])('the parameters %j are refused by name', ([parameters, kind, name]) => {
  expect(() => new GuardedStdioTransport(parameters)).toThrow(kind);
  expect(() => new GuardedStdioTransport(parameters)).toThrow(name);
});
