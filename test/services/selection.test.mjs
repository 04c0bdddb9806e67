import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { applicationFrom, kindsNamed } from '../../lib/services/application.js';
import { select } from '../../lib/services/selection.js';
import { stopCommand } from '../../lib/services/summary.js';

const APP = resolve('/opt/app/app.exe');
const SCRIPT = resolve('/opt/app/cli.js');
const NODE = resolve('/opt/node/node');
const MOVED = resolve('/opt/trash/1');
// Above every system's highest pid, so that nothing real is looked at.
const pid = 2 ** 30;
const kinds = {
  daemon: { args: ['serve'], restartable: true },
  proxy: { args: (args) => args[0] === 'proxy' && !args.includes('--stdio') },
  throws: { args: (args) => args[9].length > 0 },
  promises: { args: async () => true },
};
const identity = (executable, startMarker = '1') => ({ pid, startMarker, executable, scope: 's' });

function verdict(program, { argv, executable, live, recorded, rules, sweep }) {
  const app = applicationFrom({ ...program, kinds });
  const info = { pid, uid: 1, argv, identity: identity(executable), ...live };
  const result = select({ pid, ...recorded }, live === null ? undefined : info, {
    app,
    kinds: kindsNamed(app, sweep),
    user: 1,
    protectedPids: new Set(),
    foreignPids: new Set(),
    ...rules,
  });
  return result.kind ?? result;
}

const followed = { identity: { ...identity(APP), followExec: true } };

test.for([
  ['a service', {}, 'daemon'],
  ['a service of a tested kind', { argv: ['app', 'proxy', '-p', '1'] }, 'proxy'],
  ['a matching record', { recorded: { identity: identity(APP) } }, 'daemon'],
  ['a deleted executable', { executable: `${APP} (deleted)` }, 'daemon'],
  ['an executable set aside', { executable: APP.replace('.exe', '.old-1-2.exe') }, 'daemon'],
  ['a restartable kind', { sweep: 'restartable' }, 'daemon'],
  ['a named kind', { sweep: ['daemon'] }, 'daemon'],
  [
    'a Windows user',
    { live: { uid: undefined, userSid: 'S-1' }, rules: { user: 'S-1' } },
    'daemon',
  ],
  ['no process', { live: null }, 'gone'],
  ['a zombie', { live: { state: 'zombie' } }, 'gone'],
  ['a protected process', { rules: { protectedPids: new Set([pid]) } }, 'protected'],
  ["another owner's", { rules: { foreignPids: new Set([pid]) } }, 'other-owner'],
  ["another user's", { live: { uid: 2 } }, 'other-user'],
  ['an unknown user', { live: { uid: undefined } }, 'unreadable'],
  ['an unreadable identity', { live: { identity: undefined } }, 'unreadable'],
  ['unreadable arguments', { argv: undefined }, 'unreadable'],
  ['a record that cannot be checked', { live: null, recorded: { isUnseen: true } }, 'unreadable'],
  ['a recorded shim', { recorded: { identity: identity('/bin/sh') } }, 'daemon'],
  ['a reused pid', { recorded: { identity: identity(APP, '2') } }, 'different-process'],
  ['the same name elsewhere', { executable: resolve('/tmp/app.exe') }, 'other-program'],
  [
    'a service that ran another program',
    { executable: MOVED, recorded: followed },
    'other-program',
  ],
  ['a shell', { executable: '/bin/sh', argv: ['sh', '-c', 'app serve'] }, 'other-program'],
  ['grep', { executable: '/bin/grep', argv: ['grep', 'app'] }, 'other-program'],
  ['a stdio server', { argv: ['app', 'serve', '--stdio'] }, 'not-a-service'],
  ['a stdio proxy', { argv: ['app', 'proxy', '--stdio'] }, 'not-a-service'],
  ['a hook', { argv: ['app', 'hook', 'serve'] }, 'not-a-service'],
  ['a bare call', { argv: ['app'] }, 'not-a-service'],
  ['app -c app serve', { argv: ['app', '-c', 'app', 'serve'] }, 'not-a-service'],
  [
    'a kind that is not restartable',
    { argv: ['app', 'proxy'], sweep: 'restartable' },
    'other-kind',
  ],
  ['a kind that was not named', { sweep: ['proxy'] }, 'other-kind'],
  ['an empty list of kinds', { sweep: [] }, 'other-kind'],
])('%s', ([, changes, expected]) => {
  const candidate = { executable: APP, argv: ['app', 'serve'], ...changes };
  expect(verdict({ executable: APP }, candidate)).toBe(expected);
});

const startedIn = (directory) => ({
  recorded: { record: { cwd: resolve(directory), command: [] } },
});

test.for([
  ['node @ serve', {}, 'daemon'],
  ['node --no-warnings --stack-size=900 -r hook --import x -- @ serve', {}, 'daemon'],
  ['node @ serve', { executable: `${resolve('/old/node')} (deleted)` }, 'daemon'],
  ['node cli.js serve', startedIn('/opt/app'), 'daemon'],
  ['node cli.js serve', startedIn('/opt/other'), 'other-program'],
  ['node cli.js serve', {}, 'unreadable'],
  ['node /other.js serve', {}, 'other-program'],
  ['node /other.js @ serve', {}, 'other-program'],
  ['node -r @ /serve', {}, 'other-program'],
  ['node -e code @ serve', {}, 'other-program'],
  ['node --eval=code @ serve', {}, 'other-program'],
  ['node --test @ serve', {}, 'other-program'],
  ['node - @ serve', {}, 'other-program'],
  ['node', {}, 'other-program'],
  ['vim @ serve', { executable: '/bin/vim' }, 'other-program'],
  ['node @ mcp', {}, 'not-a-service'],
])('where @ is the script, %s with %j is %s', ([line, changes, expected]) => {
  const argv = line.split(' ').map((word) => (word === '@' ? SCRIPT : word));
  expect(verdict({ script: SCRIPT }, { executable: NODE, argv, ...changes })).toBe(expected);
});

test('each platform has its command to stop a process', () => {
  expect(stopCommand([1, 2], 'darwin')).toBe('kill 1 2');
  expect(stopCommand([1, 2], 'win32')).toBe('taskkill /F /PID 1 /PID 2');
});
