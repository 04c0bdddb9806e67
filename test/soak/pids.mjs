import { readFileSync, writeFileSync } from 'node:fs';
import { hasOwnPidMax, RESERVED_PIDS } from '../helpers/pid-limit.mjs';

const LAST_PID = '/proc/sys/kernel/ns_last_pid';
let rewinder;

/** Has this namespace's pids wrap after about `room` of them. */
export function limitPids(room, rewind) {
  const limit = RESERVED_PIDS + room;
  if (hasOwnPidMax && !rewind) return writeFileSync('/proc/sys/kernel/pid_max', String(limit));
  clearInterval(rewinder);
  rewinder = setInterval(() => {
    if (Number(readFileSync(LAST_PID, 'utf8')) > limit) writeFileSync(LAST_PID, '1');
  }, 10).unref();
}
