import { readdirSync, readlinkSync } from 'node:fs';
import { isLinuxAtLeast } from './kernel.mjs';

export const hasShelf = isLinuxAtLeast(5, 9);

/** How many files the shelf's thread holds, which `/proc/<pid>/fd` does not show. */
export function countShelved(pid) {
  // Every other thread shares the table that has the event loop's epoll.
  const tables = readdirSync(`/proc/${pid}/task`).map((thread) => filesOf(pid, thread));
  const shelf = tables.find(
    (files) => files.length > 0 && !files.includes('anon_inode:[eventpoll]'),
  );
  return shelf?.filter((file) => file.startsWith('pipe:')).length ?? 0;
}

function filesOf(pid, thread) {
  const table = `/proc/${pid}/task/${thread}/fd`;
  return unlessGone(() => readdirSync(table)).flatMap((number) =>
    unlessGone(() => [readlinkSync(`${table}/${number}`)]),
  );
}

function unlessGone(read) {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return [];
    throw error;
  }
}
