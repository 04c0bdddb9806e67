import { open, rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errorCode } from '../../errors/index.js';
import { delay } from '../pacing.js';

const SHARING_VIOLATIONS = ['EPERM', 'EACCES', 'EBUSY'];
const LONGEST_PAUSE = 2048;

/** Fills `temporary`, which must exist, and puts it in the place of `file` in one step. */
export async function replaceDurably(file: string, temporary: string, bytes: Buffer) {
  const handle = await open(temporary, 'r+');
  try {
    await handle.writeFile(bytes);
    await handle.sync();
  } finally {
    await handle.close();
  }
  await onceUnshared(() => rename(temporary, file));
  // The record is in place by now, and not every system can flush a directory.
  await flushDirectory(dirname(file)).catch(() => {});
}

async function flushDirectory(directory: string): Promise<void> {
  const handle = await open(directory, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Windows refuses to replace or delete a file while a reader or a virus scanner has it open. */
export async function onceUnshared<T>(operation: () => T | Promise<T>): Promise<T> {
  for (let pause = 1; ; pause *= 2) {
    try {
      return await operation();
    } catch (error) {
      const shared =
        process.platform === 'win32' && SHARING_VIOLATIONS.includes(errorCode(error) ?? '');
      if (!shared || pause > LONGEST_PAUSE) throw error;
      await delay(pause);
    }
  }
}
