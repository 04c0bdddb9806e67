import * as nodePty from 'node-pty';
import * as ourPty from 'procguard/pty';
import { interleave } from '../measure.mjs';

const peerName = 'node-pty';
const SIZE = 2 ** 26;

export default async () => {
  const small = await onBoth('/bin/true', [], 0, 1000);
  const output = await onBoth('head', ['-c', String(SIZE), '/dev/zero'], SIZE, 9);
  const ballast = Array.from({ length: 64 }, () => Buffer.alloc(2 ** 24, 1));
  const large = await onBoth('/bin/true', [], 0, 100);
  return [
    { name: 'Terminal, start to exit', ...small, peerName, aim: 0.55 },
    { name: `The same with ${ballast.length / 64} GiB of Buffers`, ...large, peerName, aim: 0.08 },
    { name: '64 MiB through a terminal', ...output, peerName, aim: 1 },
  ];
};

function onBoth(file, args, expected, rounds) {
  const untilExit = (library) => async () => {
    const pty = library.spawn(file, args, {});
    let received = 0;
    pty.onData((data) => {
      received += data.length;
    });
    await new Promise((resolve) => pty.onExit(resolve));
    // node-pty may drop the last of the output.
    if (library === ourPty && received !== expected) throw new Error(`Got ${received} bytes`);
  };
  return interleave({ ours: untilExit(ourPty), peer: untilExit(nodePty) }, { rounds });
}
