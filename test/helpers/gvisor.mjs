import { version } from 'node:os';

/** gVisor gives this fixed date as that of its kernel. test/README.md says what it lacks. */
export const gvisor = version().includes('Sun Jan 10 15:06:54 PST 2016');
