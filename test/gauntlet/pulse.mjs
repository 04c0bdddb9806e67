import { closeSync, constants, openSync, readSync } from 'node:fs';
import { join } from 'node:path';

/** Whether any process of the tree in this directory is alive. See program/member.h. */
export function hasPulse(directory) {
  const pulse = openSync(join(directory, 'pulse'), constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return readSync(pulse, Buffer.alloc(1)) !== 0;
  } catch (error) {
    if (error.code === 'EAGAIN') return true;
    throw error;
  } finally {
    closeSync(pulse);
  }
}
