import { join } from 'node:path';
import { fixture } from '../helpers/scratch.mjs';
import { DAEMON, pidsIn, scratchLedger, start } from './helpers.mjs';

/** A ledger, with a daemon for `ensure` to launch, here or in another `caller`. */
export function setUp(context) {
  const made = scratchLedger(context);
  const env = { ...process.env, STARTS: join(made.scratch, 'starts') };
  const starts = () => pidsIn(env.STARTS);
  const launch = { file: process.execPath, args: [DAEMON], env, ready: () => starts().length > 0 };
  const caller = (...args) =>
    start(context, process.execPath, [fixture('ledger/caller.mjs'), made.dir, ...args], { env });
  return { ...made, env, starts, launch, caller };
}
