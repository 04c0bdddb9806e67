import { print } from './display.js';
import { KeptOutput } from './kept-output.js';
import { findRecord, type LedgerFlags } from './ledger.js';

export async function logs(name: string, flags: LedgerFlags & { follow?: boolean }): Promise<void> {
  const { ledger, record } = await findRecord(name, flags);
  const output = new KeptOutput(ledger.dir, record);
  const isOfTerminal = Boolean(record.options?.terminal);
  await print(flags.follow ? output.toTheEnd() : output.soFar(), { isOfTerminal });
}
