// Programs that shut down well on SIGTERM. Each runs in a directory of its own.
//   command   `[file, args]`. The program makes the file `ready` once it can be asked to stop.
//   log       What the file `log` holds after a clean shutdown.
//   status    The leader's exit status then.
//   removes   A file that is there while it runs, and not after a clean shutdown.
//   costly    It meets one ending of each mechanism, and not all of them.
//   fragile   SIGTERM to everybody at once harms it.
//   underNode Where child_process does worse. 'strays': a part that has no more work runs on.
//             'orphans': the part that matters is never asked. 'stuck': the leader does not exit.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { wrap } from 'procguard';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const node = process.execPath;
const APPLICATION = [node, fixture('application.cjs')];
const SUCCESS = { code: 0, signal: null };
const TERMINATED = { code: null, signal: 'SIGTERM' };

const script = (shell, text, ...args) => [shell, ['-c', text, shell, ...args]];
const application = { log: 'draining\nsaved through the helper\nclosed\n', status: SUCCESS };
const launched = (how) => [node, [fixture('launcher.cjs'), how, ...APPLICATION]];
const wrapped = ({ command, args }) => [command, args];

// A shell dies of SIGPIPE at the echo if its reader is gone, and the sleep is work of its own.
const LOCKING = `sleep 600 >/dev/null &
  trap 'sleep 0.3 && echo unlocking && rm lock; kill $!; exit 0' TERM; : > lock; : > ready; wait`;
// It has no child while it runs or stops.
const SERVING = `mkfifo idle; exec 3<> idle; trap 'stopping=1' TERM; : > ready
  until [ $stopping ]; do read -t 0.1 -u 3; done; read -t 0.3 -u 3; echo closed`;
const locking = { log: 'unlocking\n', removes: 'lock', status: SUCCESS };

const applications = [
  { name: 'an application with a helper', command: [node, APPLICATION.slice(1)], fragile: true },
  {
    name: 'the application under npm start',
    needs: 'npm',
    costly: true,
    files: { 'package.json': JSON.stringify({ scripts: { start: 'exec "$RUNTIME" "$MAIN"' } }) },
    command: script(
      'sh',
      'RUNTIME=$1 MAIN=$2 exec npm start --silent --offline --no-update-notifier --cache=cache',
      ...APPLICATION,
    ),
  },
  { name: 'the application under a launcher', costly: true, command: launched('node') },
  {
    name: 'the application under an entry-point script',
    costly: true,
    command: script('sh', `trap 'kill $!; wait $!; exit' TERM; "$@" & wait`, ...APPLICATION),
    status: undefined,
  },
  {
    name: 'the application under a shell that passes nothing on',
    costly: true,
    command: script('sh', '"$@"; exit', ...APPLICATION),
    status: TERMINATED,
    underNode: 'orphans',
  },
  {
    name: 'the application under a host of procguard',
    costly: true,
    command: launched('procguard'),
  },
  {
    name: 'the application under a host of procguard that dies',
    costly: true,
    command: launched('procguard-dying'),
    status: TERMINATED,
  },
  {
    name: 'the application under wrap',
    costly: true,
    command: wrapped(wrap(node, APPLICATION.slice(1), { gracePeriod: 600_000 })),
  },
].map((program) => ({ ...application, ...program }));

const scripts = [
  {
    name: 'a script that logs through tee',
    command: script('bash', `exec > >(exec tee log); ${LOCKING}`),
    ...locking,
  },
  {
    name: 'a script whose log is written when its output ends',
    command: script('bash', `exec > >(exec gzip -9 | gzip -d | sort >log); ${LOCKING}`),
    ...locking,
  },
  {
    name: 'a script with a slow filter',
    command: script('bash', `exec > >(text=$(cat); sleep 0.02; echo "$text" >log); ${LOCKING}`),
    costly: true,
    ...locking,
  },
  {
    name: 'a script in a pipeline with tee',
    command: script('sh', 'sh -c "$1" | tee log', LOCKING),
    ...locking,
    status: TERMINATED,
    underNode: 'orphans',
  },
  {
    name: 'a server at the head of a pipeline',
    command: script('sh', 'bash -c "$1" | cat | sort > log', SERVING),
    log: 'closed\n',
    status: TERMINATED,
    underNode: 'orphans',
  },
  {
    name: 'a loop that reads from a server',
    command: script(
      'bash',
      'while read -r _; do :; done < <(bash -c "$1")',
      SERVING.replace('closed', 'closed > log'),
    ),
    log: 'closed\n',
    status: TERMINATED,
    underNode: 'orphans',
  },
  {
    name: 'a trap that waits behind a foreground command',
    command: script(
      'sh',
      `trap 'echo trapped > log; exit 0' TERM; sh -c ': > ready; exec sleep 600'`,
    ),
    log: 'trapped\n',
    status: SUCCESS,
    underNode: 'stuck',
  },
  {
    name: 'a polite child whose parent ignores SIGTERM',
    command: script(
      'sh',
      `sh -c "$1" > log & trap '' TERM; : > deaf; wait`,
      `
      until [ -e deaf ]; do sleep 0.02; done; ${LOCKING}`,
    ),
    ...locking,
    underNode: 'stuck',
  },
];

const NGINX = `daemon off; worker_processes 2; pid nginx.pid; error_log errors notice; events {}`;

const tools = [
  {
    name: 'a pool of Python workers',
    needs: 'python3',
    costly: true,
    fragile: true,
    command: ['python3', [fixture('pool.py')]],
    log: 'task finished\n',
    status: SUCCESS,
  },
  {
    name: 'nginx',
    needs: 'nginx',
    files: { 'nginx.conf': NGINX },
    command: ['nginx', ['-p', './', '-c', 'nginx.conf', '-e', 'errors']],
    isReady: (read) => read('errors')?.match(/start worker process \d/g)?.length === 2,
    // A worker that is stopped behind the master's back is replaced, or raises an alert.
    observe: (read) =>
      read('errors')
        .match(/start worker process(?= \d)|\[alert\]/g)
        .join(', '),
    log: 'start worker process, start worker process',
    removes: 'nginx.pid',
    status: SUCCESS,
  },
  {
    name: 'make, with a half-built target',
    needs: 'make',
    files: { Makefile: 'target:\n\t@echo half > $@; : > ready; exec sleep 600\n' },
    command: ['make', []],
    removes: 'target',
    status: TERMINATED,
  },
  {
    name: 'git commit, waiting for its editor',
    needs: 'git',
    files: { file: '' },
    prepare: (cwd) => execFileSync(...script('sh', 'git init -q && git add file'), { cwd }),
    command: [
      'env',
      [
        'GIT_CONFIG_GLOBAL=/dev/null',
        'GIT_EDITOR=: > ready; exec sleep 600 #',
        ...['git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-a'],
      ],
    ],
    removes: '.git/index.lock',
    status: TERMINATED,
    underNode: 'strays',
  },
];

export const programs = [...applications, ...scripts, ...tools];
