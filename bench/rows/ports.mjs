import { once } from 'node:events';
import { pidToPorts, portToPid } from 'pid-port';
import { listeningPorts, spawn } from 'procguard';
import { launch } from '../../test/identity/specimens.mjs';
import { interleave } from '../measure.mjs';

const SERVER = `const server = net.createServer().listen(0, '127.0.0.1', () =>
  fs.writeSync(1, String(server.address().port)))`;

export default async () => {
  const crowd = await launch(['fan', 1989]);
  const script = 'for i in 1 2 3 4 5 6 7 8; do sleep 600 & done; "$0" -e "$1"; wait';
  const tree = spawn('sh', ['-c', script, process.execPath, SERVER]);
  try {
    const port = Number((await once(tree.stdout, 'data'))[0]);
    const [{ pid }] = await tree.ports();
    const pids = tree.tree().map((member) => member.pid);
    return [
      await compare('Ports of a 10-process tree, among 2,000', 1 / 100, {
        ours: async () => (await tree.ports())[0].port === port,
        peer: async () => (await pidToPorts(pids)).get(pid).has(port),
      }),
      await compare('Owner of a port, among 2,000 processes', 1 / 5, {
        ours: async () => (await listeningPorts({ port }))[0].pid === pid,
        peer: async () => (await portToPid(port)) === pid,
      }),
    ];
  } finally {
    await Promise.all([tree.stop(), crowd.end()]);
  }
};

async function compare(name, aim, { ours, peer }) {
  const checked = (isRight) => async () => {
    if (!(await isRight())) throw new Error(`${name}: a wrong answer`);
  };
  const times = await interleave({ ours: checked(ours), peer: checked(peer) }, { rounds: 21 });
  return { name, ...times, peerName: 'pid-port', aim };
}
