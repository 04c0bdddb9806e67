import { InvalidArgumentError } from 'commander';
import { MAX_INT32 } from '../errors/index.js';

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?|\.\d+)\s*(ms|s|m|h|d)\s*/gy;
const SIZES = ['KiB', 'MiB', 'GiB', 'TiB'];

/** Reads `30s`, `1.5m` or `1h30m` as milliseconds. */
export function parseDuration(text: string): number {
  const spelled = text.trim().toLowerCase();
  if (spelled === '0') return 0;
  const parts = [...spelled.matchAll(PART)];
  // A bare number is refused: timeout(1) would read seconds, and the library milliseconds.
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== spelled) {
    throw new InvalidArgumentError('Give a number and a unit, such as 500ms, 30s, 5m or 1h30m.');
  }
  const total = parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * UNITS[unit as keyof typeof UNITS],
    0,
  );
  if (total > MAX_INT32) throw new InvalidArgumentError('The longest duration is 24d.');
  return total > 0 ? Math.max(1, Math.round(total)) : 0;
}

export function parsePid(text: string): number {
  const pid = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  if (pid >= 1 && pid <= MAX_INT32) return pid;
  throw new InvalidArgumentError(`A pid is a whole number from 1 to ${MAX_INT32}.`);
}

export function formatBytes(bytes: number): string {
  let amount = bytes / 1024;
  let unit = 0;
  for (; amount >= 1024 && unit < SIZES.length - 1; unit++) amount /= 1024;
  return `${amount.toFixed(unit === 0 ? 0 : 1)} ${SIZES[unit]}`;
}
