import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { startApplication } from '../helpers/application.mjs';
import { runtimes } from './runtimes.mjs';

const tour = fileURLToPath(new URL('terminal-tour.mjs', import.meta.url));

test.for(runtimes)('jobs and terminals work under $name', async ({ command, env }, context) => {
  const [file, ...args] = [...command, tour];
  const host = startApplication(context, file, args, { env: { ...process.env, ...env } });
  const seen = ['30 90\r\n', '30 90\r\n', 'SIGINT', '20 70', { exitCode: 0, signal: 1 }];
  const output = `${JSON.stringify(seen)}\n`;
  expect(await host.finished()).toEqual({ code: 0, signal: null, output });
});
