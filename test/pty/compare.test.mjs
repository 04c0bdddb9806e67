// Each scenario runs on node-pty and on procguard/pty, and must give the stated result on both.
import { writeSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { isatty } from 'node:tty';
import * as ours from 'procguard/pty';
import { expect, test, vi } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import * as theirs from '../helpers/node-pty.mjs';
import { isAlive, killAfterTest, until } from '../helpers/processes.mjs';
import { BASH, bashEnv, sh } from '../job/helpers.mjs';
import { openSession } from './session.mjs';

const { PATH } = process.env;
const ended = (text, exitCode = 0, signal = 0) => ({ exitCode, signal, text });
const prints = (script, options) => (open) => open(sh(script), options).finished();
const afterReady = (script, act, options) => async (open) => {
  const session = open(sh(script), options);
  await session.shows('ready\r\n');
  await act(session.pty, session);
  return session.finished();
};
const SLEEPS = 'echo ready; exec sleep 600';

const holdsOutput = (pause, resume, options) =>
  afterReady(
    'stty -echo; echo ready; read line; echo "$line"; read _',
    async (pty, { text, shows }) => {
      pause(pty);
      pty.write('held\r');
      await delay(150);
      expect(text()).toBe('ready\r\n');
      resume(pty);
      await shows('held\r\n');
      pty.write('\r');
    },
    options,
  );
const writes = (keys) => (pty) => pty.write(keys);

/** What reaches listeners that are added in the ways which node-pty's types leave out. */
const hears = (script, act) => async (open) => {
  const session = open(sh(script));
  const { pty } = session;
  const heard = [];
  const unwanted = () => heard.push('unwanted');
  pty.once('data', (data) => heard.push(data));
  pty.addListener('data', unwanted);
  pty.removeListener('data', unwanted);
  pty.on('close', () => heard.push('close'));
  pty.on('exit', (...status) => heard.push(status));
  await session.shows('ready');
  await act(pty, session);
  await session.exited;
  return heard;
};

const scenarios = {
  'on, once, removeListener and end': [
    hears('printf ready; read code; exit $code', (pty) => pty.end('7\r')),
    ['ready', 'close', [7, 0]],
  ],
  destroy: [
    hears('printf ready; exec sleep 600', (pty) => pty.destroy()),
    ['ready', 'close', [0, 1]],
  ],
  'fd and ptsName': [
    async (open) => {
      const { pty, shows } = open(sh('tty; read line; echo "got $line"; read _'));
      const [name] = await shows(/\S+(?=\r\n)/);
      writeSync(pty.fd, 'typed\r');
      await shows('got typed');
      return [isatty(pty.fd), pty.ptsName === name];
    },
    [true, true],
  ],
  'a nohup job, after kill() of a shell that has exited': [
    async (open, context) => {
      const { pty, finished } = open(
        sh('trap "" HUP; sleep 600 >/dev/null 2>&1 </dev/null & echo $!'),
      );
      const job = Number((await finished()).text);
      killAfterTest(context, job);
      pty.kill();
      pty.destroy();
      await pty.usage?.();
      return isAlive(job);
    },
    true,
  ],
  'output and exit code': [prints('echo é; echo b >&2; exit 7'), ended('é\r\nb\r\n', 7)],
  'death by a signal': [
    prints('kill -USR1 $$'),
    ended('', 0, process.platform === 'linux' ? 10 : 30),
  ],
  'the default size': [prints('stty size', { cols: 0 }), ended('24 80\r\n')],
  'a size': [prints('stty size', { cols: 132, rows: 43 }), ended('43 132\r\n')],
  'the modes': [prints('stty -a'), ended(expect.stringContaining(' iutf8'))],
  'name, cwd and env': [
    prints('echo $TERM $PWD $A $TMUX', { name: 'vt100', cwd: '/', env: { A: 'a', TMUX: 't' } }),
    ended('vt100 / a t\r\n'),
  ],
  'TERM from env': [prints('echo $TERM', { env: { TERM: 'dumb' } }), ended('dumb\r\n')],
  'the default TERM': [prints('echo $TERM', { env: { PATH } }), ended('xterm\r\n')],
  "nothing of the host's own terminal": [
    (open) => {
      for (const name of ['TMUX', 'STY', 'COLUMNS']) vi.stubEnv(name, '1');
      return prints('echo "<$TMUX$STY$COLUMNS>"')(open).finally(vi.unstubAllEnvs);
    },
    ended('<>\r\n'),
  ],
  'a character that is written in halves': [
    prints("printf '\\342\\202'; sleep 0.05; printf '\\254'"),
    ended('€'),
  ],
  'another encoding, both ways': [
    afterReady('echo ready; head -n 1 | wc -c | tr -d " "', writes('é\r'), { encoding: 'latin1' }),
    ended('ready\r\né\r\n2\r\n'),
  ],
  'Buffers with no encoding': [
    async (open) => {
      const { chunks, exited } = open(sh("printf '\\377\\000'"), { encoding: null });
      await exited;
      return [chunks.every(Buffer.isBuffer), [...Buffer.concat(chunks)]];
    },
    [true, [255, 0]],
  ],
  'echo, line editing and Ctrl-D': [
    afterReady('echo ready; line=$(cat); echo "<$line>"', writes(Buffer.from('ax\x7fb\r\x04'))),
    ended('ready\r\nax\b \bb\r\n<ab>\r\n'),
  ],
  'more input than a terminal holds': [
    afterReady(
      'stty raw -echo opost; echo ready; head -c 200000 | wc -c | tr -d " "',
      writes('x'.repeat(200_000)),
    ),
    ended('ready\r\n200000\r\n'),
  ],
  'Ctrl-C': [afterReady(`stty -echo; ${SLEEPS}`, writes('\x03')), ended('ready\r\n', 0, 2)],
  'kill()': [afterReady(SLEEPS, (pty) => pty.kill()), ended('ready\r\n', 0, 1)],
  "kill('SIGTERM')": [afterReady(SLEEPS, (pty) => pty.kill('SIGTERM')), ended('ready\r\n', 0, 15)],
  "kill('SIGKILL')": [afterReady(SLEEPS, (pty) => pty.kill('SIGKILL')), ended('ready\r\n', 0, 9)],
  'kill() of a command that handles it': [
    async (open) => {
      const script = `process.on('SIGHUP', () => { console.log('hup'); setTimeout(process.exit, 200, 5); });
        console.log('ready'); process.stdin.resume()`;
      const session = open([process.execPath, ['-e', script]]);
      await session.shows('ready');
      session.pty.kill();
      return session.finished();
    },
    ended('ready\r\nhup\r\n', 5),
  ],
  'a signal that the command outlives': [
    afterReady(
      'trap "echo caught; n=1" INT; echo ready; until [ "$n" ]; do sleep 0.02; done',
      (pty) => pty.kill('SIGINT'),
    ),
    ended('ready\r\ncaught\r\n'),
  ],
  resize: [
    afterReady('echo ready; read _; stty size', (pty) => {
      pty.resize(100.5, 30);
      pty.resize(101, 31);
      for (const bad of [0, -1, Number.NaN, Number.POSITIVE_INFINITY]) {
        expect(() => pty.resize(bad, 30)).toThrow();
      }
      expect([pty.cols, pty.rows]).toEqual([101, 31]);
      pty.clear();
      pty.write('\r');
    }),
    ended('ready\r\n\r\n31 101\r\n'),
  ],
  'pause and resume': [
    holdsOutput(
      (pty) => pty.pause(),
      (pty) => pty.resume(),
    ),
    ended('ready\r\nheld\r\n'),
  ],
  'flow control': [
    holdsOutput(writes('\x13'), writes('\x11'), { handleFlowControl: true }),
    ended('ready\r\nheld\r\n'),
  ],
  'flow control by other words': [
    holdsOutput(writes('stop'), writes('go'), {
      handleFlowControl: true,
      flowControlPause: 'stop',
      flowControlResume: 'go',
    }),
    ended('ready\r\nheld\r\n'),
  ],
  'pid, and process as the foreground changes': [
    async (open) => {
      const { pty, shows, exited } = open(BASH, { env: bashEnv });
      pty.write('echo "<$$>"\r');
      const isPid = Number((await shows(/<(\d+)>/))[1]) === pty.pid;
      const titles = [pty.process];
      pty.write('sleep 600\r');
      titles.push(await until(() => pty.process !== 'bash' && pty.process));
      pty.kill();
      return [isPid, titles, await exited, pty.process];
    },
    [true, ['bash', 'sleep'], { exitCode: 0, signal: 1 }, 'bash'],
  ],
  'the default command, and a listener that is disposed of': [
    async (open) => {
      const { pty, exited } = open([]);
      const calls = [];
      for (const event of [pty.onData, pty.onExit]) event((value) => calls.push(value)).dispose();
      pty.write('exit 9\r');
      return [await exited, calls];
    },
    [{ exitCode: 9, signal: 0 }, []],
  ],
  'a missing program': [
    async (open) => {
      const { text, ...status } = await open(['no-such-program', []]).finished();
      return [status, text.endsWith('\r\n')];
    },
    [{ exitCode: 1, signal: 0 }, true],
  ],
  'a missing directory': [
    (open) => open(sh(':'), { cwd: '/no/such' }).exited,
    { exitCode: 1, signal: 0 },
  ],
  misuse: [
    (open) =>
      [
        [['sh', '-c :']],
        [sh(':'), { cols: '80' }],
        [sh(':'), { name: 1 }],
        [sh(':'), { cwd: 1 }],
      ].map((parameters) => expect(() => open(...parameters)).toThrow()).length,
    4,
  ],
};

test.for(Object.keys(scenarios))('%s', async (name, context) => {
  const [play, expected] = scenarios[name];
  const on = (library) =>
    play(
      (command, options) =>
        openSession(context, library, command, { gracePeriod: FOREVER, ...options }),
      context,
    );
  const reference = await on(theirs);
  expect(reference).toEqual(expected);
  expect(await on(ours)).toEqual(reference);
});
