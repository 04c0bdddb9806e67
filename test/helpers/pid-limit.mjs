import { isLinuxAtLeast } from './kernel.mjs';

/** Before Linux 6.14 a write to pid_max, from whatever namespace, changes it for the machine. */
export const hasOwnPidMax = isLinuxAtLeast(6, 14);

/** The kernel hands out no pid below this one after a wrap. */
export const RESERVED_PIDS = 300;
