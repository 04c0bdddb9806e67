import { openLedger } from 'procguard/ledger';

export default function start(file, args, { ledger, ...options }) {
  const [shape] = args;
  return openLedger(ledger).startJob(shape, file, args, options);
}
