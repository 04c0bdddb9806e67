import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inHost } from './support.mjs';

// It also has sockets that do not listen: both ends of a connection, and UDP with a peer.
const SERVER = `(async () => {
  const four = net.createServer().listen(0, '127.0.0.1');
  const six = net.createServer().listen(0, '::1');
  const [bound, connected] = [dgram.createSocket('udp4'), dgram.createSocket('udp4')];
  bound.bind(0, '127.0.0.1');
  await Promise.all([four, six, bound].map((each) => events.once(each, 'listening')));
  net.connect(four.address().port, '127.0.0.1');
  connected.bind(0, '127.0.0.1', () => connected.connect(bound.address().port, '127.0.0.1'));
  await Promise.all([events.once(four, 'connection'), events.once(connected, 'connect')]);
  console.log(JSON.stringify([four, six, bound].map((each) => {
    const { port, address } = each.address();
    return { port, address, protocol: each === bound ? 'udp' : 'tcp', pid: process.pid };
  })));
})()`;

const sorted = (ports) => ports.map((port) => JSON.stringify(port)).sort();

for (const [what, lacks] of [
  ['every socket', ''],
  ["only the caller's sockets", 'model-foreign-sockets'],
]) {
  test(`a child's ports are found where the sysctl shows ${what}`, async () => {
    const source = `(async () => {
      const job = procguard.startJob(process.execPath, ['-e', ${JSON.stringify(SERVER)}]);
      const own = JSON.parse((await job.waitFor({ output: /.*\\n/ })).match);
      const ofMachine = (await procguard.listeningPorts()).filter(({ pid }) => pid === job.pid);
      const owners = await procguard.findProcesses({ port: own[0].port });
      console.log(JSON.stringify({ own, ofTree: await job.ports(), ofMachine, owners }));
      await job.stop();
    })()`;
    const { own, ofTree, ofMachine, owners } = JSON.parse(await inHost(lacks, source));
    assert.deepEqual(sorted(ofTree), sorted(own));
    assert.deepEqual(sorted(ofMachine), sorted(own));
    assert.ok(owners.some(({ pid }) => pid === own[0].pid));
  });
}
