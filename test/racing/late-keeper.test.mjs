import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { isAlive } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';

test('the host kills for a keeper that is late, and the report says so', (context) => {
  needProgram(context, 'strace');
  const script = `const child = require('procguard').spawn('sleep', ['60']);
    setTimeout(async () => console.log(JSON.stringify([child.pid, await child.stop({ gracePeriod: 0 })])), 200);`;
  // Only the keeper sleeps in this call.
  const delay = ['-e', 'trace=pselect6', '-e', 'inject=pselect6:delay_exit=2500000:when=1'];
  const output = execFileSync('strace', [
    '-fqq',
    '-o',
    '/dev/null',
    ...delay,
    process.execPath,
    '-e',
    script,
  ]);
  const [pid, report] = JSON.parse(output);
  expect(report).toEqual({ stopped: [{ pid, name: 'sleep' }], survivors: [], forced: true });
  expect(isAlive(pid)).toBe(false);
});
