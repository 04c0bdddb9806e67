import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { identify, spawn } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { interleave } from '../measure.mjs';

/** Every other record names a process that has ended, so a prune drops half. */
async function fill(dir, count, identities) {
  const ledger = openLedger({ dir, owner: 'bench' });
  const write = (_, index) => ledger.record(`daemon ${index}`, identities[index % 2]);
  await Promise.all(Array.from({ length: count }, write));
  return { ledger, count };
}

async function list({ ledger, count }) {
  const { length } = await ledger.list();
  if (length !== count) throw new Error(`Listed ${length} records of ${count}`);
}

async function prune({ ledger, count }) {
  const dir = `${ledger.dir}-copy`;
  cpSync(ledger.dir, dir, { recursive: true });
  const start = performance.now();
  const { dropped } = await openLedger({ dir, owner: ledger.owner }).prune();
  const elapsed = performance.now() - start;
  rmSync(dir, { recursive: true });
  if (dropped.length !== count / 2) throw new Error(`Dropped ${dropped.length} of ${count}`);
  return elapsed;
}

export default async function ledgerRows() {
  const root = mkdtempSync(join(tmpdir(), 'procguard-bench-'));
  const umask = process.umask(0o077);
  try {
    const child = spawn(process.execPath, ['-e', '']);
    await child.ended;
    const identities = [identify(process.pid), child.identity];
    const small = await fill(join(root, 'small'), 1000, identities);
    const large = await fill(join(root, 'large'), 10_000, identities);
    const rows = [];
    for (const operation of [list, prune]) {
      const { ours, peer } = await interleave(
        { ours: () => operation(large), peer: () => operation(small) },
        { rounds: 5 },
      );
      const name = `Ledger ${operation.name}, 10,000 records`;
      rows.push({ name, ours, peer, peerName: '1,000 records', aim: 12 });
    }
    return rows;
  } finally {
    process.umask(umask);
    rmSync(root, { recursive: true, force: true });
  }
}
