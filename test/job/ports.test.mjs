import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { ask, jobFor, node, printed, terminal } from './helpers.mjs';

const TIMEOUT = { met: 'timeout' };

/** A job that runs each line of its input as JavaScript. */
function puppet(context, { flags = [], redirect = '', ...options } = {}) {
  const [file, args] = node(`
    const listen = (port = 0) => {
      const server = net.createServer().listen(port, '127.0.0.1', () => console.log('port', server.address().port));
    };
    readline.createInterface(process.stdin).on('line', (line) => eval(line));
    console.log('ready');`);
  return jobFor(
    context,
    ['sh', ['-c', `exec "$@" ${redirect}`, 'sh', file, ...flags, ...args]],
    options,
  );
}

const listen = async (job, port = '') =>
  Number((await ask(job, `listen(${port})\n`, /port \d+\n/)).slice('port '.length));
const say = (job, text) =>
  ask(job, `process.stdout.write(${JSON.stringify(text)})\n`, text.slice(-6));

async function strangersPort(context) {
  const stranger = createServer().listen(0, '127.0.0.1');
  context.onTestFinished(() => stranger.close() && undefined);
  await once(stranger, 'listening');
  return stranger.address().port;
}

test('an address counts once it is whole, and a member listens on it', async (context) => {
  const job = puppet(context);
  const [port, strangers] = [await listen(job), await strangersPort(context)];
  const waiting = job.waitFor({ url: true });
  await say(
    job,
    `https://example.com:${port}/ http://localhost:${strangers}/ http://localhost:${port}`,
  );
  expect(await job.waitFor({ url: true, timeout: 0 })).toEqual(TIMEOUT);
  await say(job, '/app.\n');
  const found = { met: 'url', url: `http://localhost:${port}/app`, port };
  expect(await waiting).toEqual(found);
  await say(job, 'later\n');
  expect(await job.waitFor({ url: true, timeout: 0 })).toEqual(found);
  expect(await job.waitFor({ url: true, from: job.cursor, timeout: 0 })).toEqual(TIMEOUT);
});

test('an address may be printed before it is listened on', async (context) => {
  const job = puppet(context);
  // The number is known beforehand from a stranger, who has it on another address.
  const holder = createServer().listen(0, '::1');
  context.onTestFinished(() => holder.close() && undefined);
  await once(holder, 'listening');
  const { port } = holder.address();
  await say(job, `http://127.0.0.1:${port}\n`);
  const waiting = job.waitFor({ url: true });
  expect(await job.waitFor({ url: true, timeout: 0 })).toEqual(TIMEOUT);
  await listen(job, port);
  expect(await waiting).toEqual({ met: 'url', url: `http://127.0.0.1:${port}`, port });
});

test('an address that was only typed does not count', async (context) => {
  const job = puppet(context, { terminal });
  const port = await listen(job);
  await ask(job, `console.log(6 * 7, 'done') // http://localhost:${port}\n`, '42 done');
  expect(await job.waitFor({ url: true, timeout: 0 })).toEqual(TIMEOUT);
});

const UNSEEN = '2>/dev/null';
const withOptions = (NODE_OPTIONS) => ({ ...process.env, NODE_OPTIONS });

test.for([
  ['--inspect=0', { flags: ['--inspect=0'] }],
  ['--inspect=0, unannounced', { flags: ['--inspect=127.0.0.1:0'], redirect: UNSEEN }],
  ['--inspect-port', { flags: ['--inspect', '--inspect-port', '0'], redirect: UNSEEN }],
  ['NODE_OPTIONS', { env: withOptions('--inspect=0'), redirect: UNSEEN }],
  ['inspector.open()', {}, 'inspector.open(0)'],
  ['a changed title', { flags: ['--inspect=0'] }, "process.title = 'a server with a long name'"],
])("the inspector of %s is not the application's port", async ([, options, setup], context) => {
  const job = puppet(context, options);
  await ask(job, `${setup}; console.log('set up')\n`, 'set up');
  const [inspector] = await job.ports();
  expect(await job.waitFor({ port: true, timeout: 0 })).toEqual(TIMEOUT);
  expect((await job.waitFor({ port: inspector.port })).met).toBe('port');
  const port = await listen(job);
  expect(await job.waitFor({ port: true, timeout: 0 })).toEqual({ met: 'port', port });
});

test("a browser's devtools port is not the application's", async (context) => {
  const [file, args] = node(
    `net.createServer().listen(0, '127.0.0.1', () => console.log('ready'))`,
  );
  const job = jobFor(context, [file, [...args, '--', '--remote-debugging-port=0']]);
  await printed(job, 'ready');
  expect(await job.waitFor({ port: true, timeout: 0 })).toEqual(TIMEOUT);
});

test('flags that open no inspector hide no port', async (context) => {
  const job = puppet(context, { flags: ['--inspect-port=0'] });
  const port = await listen(job);
  expect(await job.waitFor({ port: true, timeout: 0 })).toEqual({ met: 'port', port });
});

test('a UDP port meets no wait', async (context) => {
  const job = puppet(context);
  await ask(
    job,
    "dgram.createSocket('udp4').bind(0, '127.0.0.1', () => console.log('bound'))\n",
    'bound',
  );
  const [udp] = await job.ports();
  for (const port of [udp.port, true, () => true]) {
    expect(await job.waitFor({ port, timeout: 0 })).toEqual(TIMEOUT);
  }
});

test('a function chooses the port, and one that fails rejects only its own wait', async (context) => {
  const job = puppet(context);
  const first = await listen(job);
  const waiting = job.waitFor({ port: (port) => port !== first });
  await expect(job.waitFor({ port: () => JSON.parse('{') })).rejects.toThrow(SyntaxError);
  await expect(job.waitFor({ port: async () => false })).rejects.toThrow(/until.port.*async/);
  const port = await listen(job);
  expect(await waiting).toEqual({ met: 'port', port });
});
