// Runs the gauntlet on one spawner, and prints how many shapes each ending left nothing of.
import { endings } from '../../test/gauntlet/endings.mjs';
import { runGauntlet } from '../../test/gauntlet/runner.mjs';
import { shapes } from '../../test/gauntlet/shapes.mjs';

// Peers signal bare pids, which may have been reused.
if (process.ppid !== 1) throw new Error('This runs only in the namespace that score.mjs makes');

const plan = {
  spawner: process.argv[2],
  options: { gracePeriod: 50 },
  shapes: shapes.filter((shape) => !shape.needsKeeper),
  patience: 2000,
};
const scores = [];
for (const ending of endings) {
  // A JavaScript signal listener keeps a blocked host alive, until its supervisor loses patience.
  const killAfter = ending.inside === 'block' ? plan.patience : undefined;
  // Nothing says when a timeout's work is done, and tree-kill runs `ps` once for every process.
  const patience = ending.inside === 'timeout' ? 15_000 : plan.patience;
  const { cells } = await runGauntlet({ ...plan, patience, ending: { ...ending, killAfter } });
  scores.push({ clean: cells.filter((cell) => !cell.survived).length, of: cells.length });
}
console.log(JSON.stringify(scores));
