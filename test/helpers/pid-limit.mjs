import { release } from 'node:os';

const [major, minor] = release().split('.').map(Number);

/** Before Linux 6.14 a write to pid_max, from whatever namespace, changes it for the machine. */
export const hasOwnPidMax = major > 6 || (major === 6 && minor >= 14);

/** The kernel hands out no pid below this one after a wrap. */
export const RESERVED_PIDS = 300;
