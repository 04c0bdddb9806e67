import { hostname, networkInterfaces } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Addresses } from '../../lib/job/addresses.ts';
import { piecesOf, settings, sizes } from './pieces.mjs';

function read(text, cuts = [text.length]) {
  const addresses = new Addresses();
  for (const piece of piecesOf(text, cuts)) addresses.add(piece);
  return addresses;
}

const link = (target, label, end) => `\x1b]8;id=1;${target}${end}${label}\x1b]8;;${end}`;

test.for([
  [
    '➜  Local: \x1b[36mhttp://localhost:\x1b[1m5173\x1b[22m/\x1b[39m\n',
    5173,
    'http://localhost:5173/',
  ],
  [link('http://localhost:81/a', 'Open', '\x07'), 81, 'http://localhost:81/a'],
  [`${link('http://[::1]:81', 'http://[::1]:81', '\x1b\\')}9\n`, 81, 'http://[::1]:81'],
  ['port 8000 (http://0.0.0.0:8000/) ...', 8000, 'http://0.0.0.0:8000/'],
  ['At http://[::]:81.\n', 81, 'http://[::]:81'],
  ['[app](http://app.localhost:81/a_(b)?c=d), ', 81, 'http://app.localhost:81/a_(b)?c=d'],
  ['{"url":"http://127.1.2.3:81/?token=a"}', 81, 'http://127.1.2.3:81/?token=a'],
  ['│http://me:pw@localhost:81/│\n', 81, 'http://me:pw@localhost:81/'],
  ['http://localhost:81\x1b[2;1H23\n', 81, 'http://localhost:81'],
  ['HTTP://LOCALHOST\r\n', 80, 'HTTP://LOCALHOST'],
  ['https://localhost/ https://localhost/b\n', 443, 'https://localhost/'],
])('%j names one address, wherever it is cut', ([text, port, url]) => {
  const property = fc.property(sizes, (cuts) => {
    expect(read(text, cuts).urls).toEqual([[port, url]]);
  });
  fc.assert(property, { ...settings, numRuns: 50 });
});

test.for(
  [
    'http://localhost:30',
    'http://localhost:\x1b[1m30\x1b[22m',
    'https://vite.dev:3000/guide\n',
    'http://localhost.example.com:3000\n',
    'http://localhost:3000@example.com\n',
    'http://127.0.0.1.example.com:3000\n',
    'http://localhost:99999\n',
    'http://localhost:$PORT\n',
    'ws://localhost:3000\n',
    `http://localhost:3000/${'a'.repeat(5000)}\n`,
  ].map((text) => [text.slice(0, 40), text]),
)('%j names none', ([, text]) => {
  for (const size of [1, 7, text.length]) expect(read(text, [size]).urls).toEqual([]);
});

test("the machine's own name and addresses count", () => {
  const own = Object.values(networkInterfaces()).flat();
  const hosts = own.map(({ address }) => (address.includes(':') ? `[${address}]` : address));
  for (const url of [hostname(), ...hosts].map((host) => `http://${host}:81`)) {
    expect(read(`${url}\n`).urls).toEqual([[81, url]]);
  }
});

test('of very many ports, the first and the newest are kept', () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `http://localhost:${index + 1}\n`);
  const ports = read(lines.join('')).urls.map(([port]) => port);
  expect([ports[0], ports.at(-1), ports.length]).toEqual([1, 5000, 512]);
});

test("a debugger's announcement is known, wherever it is cut", () => {
  const text = `Debugger listening on ws://127.0.0.1:81/id
DevTools listening on ws://[::1]:82/devtools\nApp listening on ws://localhost:83\n`;
  const property = fc.property(sizes, (cuts) => {
    expect([...read(text, cuts).debuggerPorts]).toEqual([81, 82]);
  });
  fc.assert(property, settings);
});
