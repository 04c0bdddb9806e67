import { expect, test } from 'vitest';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { inOwnNetwork } from './network.mjs';

async function serveAndAsk({ input, spawn, launch, until, childProcess, fs, ...api }) {
  fs.writeFileSync(`${input.scratch}/nginx.conf`, input.nginx);
  const cluster = `if (cluster.isPrimary) for (const _ of [1, 2]) cluster.fork();
    else require('http').createServer().listen(8001);`;
  fs.writeFileSync(
    `${input.scratch}/cluster.cjs`,
    `const cluster = require('cluster'); cluster.schedulingPolicy = cluster.SCHED_NONE; ${cluster}`,
  );
  const servers = spawn(
    `nginx -p . -e stderr -c nginx.conf &
     '${process.execPath}' cluster.cjs &
     (setsid python3 -m http.server --bind 127.0.0.1 8002 &)
     wait`,
    { shell: true, cwd: input.scratch, stdio: ['ignore', 'ignore', 'inherit'] },
  );
  const other = ['udp,::,53', 'udp,127.0.0.1,54', 'tcp,::ffff:127.0.0.1,55', 'tcp6-only,::,56'];
  await launch(other, input.listener);
  const ask = (command) => childProcess.execSync(command, { encoding: 'utf8' });
  // Three processes of nginx on each of two sockets, three of the cluster, Python, and the other.
  await until(() => ask('ss -Hlntup').match(/pid=/g).length === 14);
  return {
    all: await api.listeningPorts(),
    ofTree: await servers.ports(),
    ss: ask('ss -Hlntup'),
    lsof: ask('lsof -nP -iTCP -sTCP:LISTEN -FptPn && lsof -nP -iUDP -FptPn'),
  };
}

const NGINX = `daemon off; user root; worker_processes 2; pid nginx.pid; events {}
  http {
    access_log off;
    ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path .;`).join('')}
    server { listen 8000; listen [::1]:8000; }
  }`;

const key = (protocol, place, pid) => `${protocol} ${place.replace(/[[\]]/g, '')} ${pid}`;
const keysOf = (ports) =>
  ports.map(({ protocol, address, port, pid }) => key(protocol, `${address}:${port}`, pid)).sort();

// ss writes `*` for a dual-stack socket alone.
function readSs(text) {
  return text
    .trim()
    .split('\n')
    .flatMap((line) => {
      const [protocol, , , , place] = line.split(/\s+/);
      const pids = [...line.matchAll(/pid=(\d+)/g)];
      return pids.map(([, pid]) => key(protocol, place.replace('*', '::'), pid));
    })
    .sort();
}

// lsof writes `*` for either family's wildcard, and a mapped address as IPv4.
function readLsof(text) {
  const fields = {};
  const keys = [];
  for (const line of text.trim().split('\n')) {
    fields[line[0]] = line.slice(1);
    if (line[0] !== 'n') continue;
    const isIpv6 = fields.t === 'IPv6';
    const place = fields.n
      .replace(/^\d/, isIpv6 ? '::ffff:$&' : '$&')
      .replace('*', isIpv6 ? '::' : '0.0.0.0');
    keys.push(key(fields.P.toLowerCase(), place, fields.p));
  }
  return keys.sort();
}

onLinux('nginx, a Node cluster and a Python daemon', () => {
  test.for(['', 'sock-diag'])(
    'are seen as ss and lsof see them, without %j',
    async (off, context) => {
      needProgram(context, 'nginx', 'ss', 'lsof');
      const { all, ofTree, ss, lsof } = await inOwnNetwork(context, serveAndAsk, {
        input: { scratch: scratchDirectory(context), nginx: NGINX },
        env: { PROCGUARD_DISABLE: off },
      });
      expect(all).toHaveLength(14);
      expect(keysOf(all)).toEqual(readSs(ss));
      expect(keysOf(all)).toEqual(readLsof(lsof));
      expect(ofTree).toEqual(all.filter(({ port }) => port >= 8000));
    },
  );
});
