import { largestCrowd } from './plan.mjs';

const MIB = 2 ** 20;
// What compiled code, and the allocator's free lists, may add without anything having leaked.
const HEAP_ALLOWANCE = 2 * MIB;
const RESIDENT_ALLOWANCE = 24 * MIB;
const MOST_SPAWNS_PER_WRAP = 1000;

/** The verdicts on a run. `samples` were taken at rest, one after each wave. */
export function checks({ count }, { tally, samples, bystanders, signalled, wraps }) {
  const check = (name, passed, figures) => ({ name, passed, figures });
  const none = (name) => check(name, tally[name] === 0, tally[name]);
  const flat = (name, allowance, show = String) => {
    const [early, late] = levels(samples.map((sample) => sample[name]));
    return check(name, late <= early + allowance, `${show(early)} early, ${show(late)} late`);
  };
  const inMib = (bytes) => `${(bytes / MIB).toFixed(1)} MiB`;
  const { spawns, inWorkers, crowd, pokes, pokesAtStrangers, terminals, lasting, spared } = tally;
  return [
    check(
      'spawns',
      spawns === count &&
        Math.min(inWorkers, terminals, lasting) > 0 &&
        crowd === largestCrowd(count),
      `${spawns}, ${inWorkers} from Workers, ${terminals} on terminals, ${lasting} lasting, ${crowd} seen alive at once`,
    ),
    check(
      'pid reuse',
      wraps > count / MOST_SPAWNS_PER_WRAP && pokesAtStrangers > 0,
      `${wraps} wraps; ${pokes} ended guards used again, ${pokesAtStrangers} with their pid retaken`,
    ),
    check(
      'bystanders',
      bystanders > 0 && signalled === 0,
      `${signalled} of ${bystanders} signalled`,
    ),
    check('spared', spared > 0, `${spared} were reported, and found alive`),
    none('survivors'),
    none('zombies'),
    none('unsettled'),
    none('misreported'),
    flat('descriptors', 0),
    flat('threads', 0),
    flat('heap', HEAP_ALLOWANCE, inMib),
    flat('resident', RESIDENT_ALLOWANCE, inMib),
  ];
}

/** A leak lifts the floor of the last quarter above the ceiling of the second, which is warm. */
function levels(values) {
  const quarter = values.length / 4;
  return [Math.max(...values.slice(quarter, 2 * quarter)), Math.min(...values.slice(-quarter))];
}
