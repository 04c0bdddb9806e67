import { readdirSync, readFileSync } from 'node:fs';

const statusOf = (thread) => readFileSync(`/proc/${thread}/status`, 'latin1');

/** A pool's spare thread may end after it was listed. */
function statusUnlessEnded(thread) {
  try {
    return [statusOf(thread)];
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return [];
    throw error;
  }
}

// Procguard's threads block every signal. V8's wake when they like.
const isOurs = (status) => /\nSigBlk:\tf{7}/.test(status);

const sleepsIn = (status) => Number(status.match(/\nvoluntary_\w+:\t(\d+)/)[1]);

function countHostSleeps() {
  const threads = readdirSync('/proc/self/task').filter((thread) => thread !== `${process.pid}`);
  const ours = threads.flatMap(statusUnlessEnded).filter(isOurs);
  return ours.reduce((sum, status) => sum + sleepsIn(status), 0);
}

const countKeeperSleeps = ({ pid }) => sleepsIn(statusOf(statusOf(pid).match(/PPid:\t(\d+)/)[1]));

/** How often the keeper has slept, or with none, our threads in this process. */
export const countHolderSleeps = (child) =>
  child.containment === 'tree' ? countKeeperSleeps(child) : countHostSleeps();

/** Of both together. */
export const countSleeps = (child) =>
  countHostSleeps() + (child.containment === 'tree' ? countKeeperSleeps(child) : 0);
