// node-pty, without its race at the exit: it drops what it has not read when the terminal hangs up,
// or else 200 ms later. So the terminal is held open, and read to its end before it is closed.
import { closeSync, constants, openSync, readSync } from 'node:fs';
import * as nodePty from 'node-pty';

export function spawn(...parameters) {
  const pty = nodePty.spawn(...parameters);
  const held = openSync(pty.ptsName, constants.O_RDWR | constants.O_NOCTTY);
  const socket = pty._socket;
  socket.destroy = (...reasons) => {
    delete socket.destroy;
    for (const chunk of unread(pty.fd)) socket.push(chunk);
    while (socket.read() !== null);
    closeSync(held);
    return socket.destroy(...reasons);
  };
  return pty;
}

function* unread(descriptor) {
  try {
    for (let chunk = Buffer.alloc(4096); ; chunk = Buffer.alloc(4096)) {
      yield chunk.subarray(0, readSync(descriptor, chunk));
    }
  } catch (error) {
    if (error.code !== 'EAGAIN') throw error;
  }
}
