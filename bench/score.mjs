// The gauntlet's score: of how many shapes is nothing left, after each ending?
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { endings } from '../test/gauntlet/endings.mjs';
import { spawnerNamed } from '../test/gauntlet/runner.mjs';
import { inNamespace } from '../test/helpers/namespace.mjs';

const local = (name) => new URL(`score/${name}.mjs`, import.meta.url).href;
const contenders = [
  { name: 'procguard', spawner: spawnerNamed('guarded') },
  { name: 'child_process', spawner: local('child-process') },
  { name: 'tree-kill', spawner: local('tree-kill') },
  { name: 'execa 10', spawner: local('execa'), leastNode: 22 },
];

export default async () => {
  if (process.platform !== 'linux') return "The gauntlet's score needs Linux: not run.";
  const columns = [];
  for (const contender of contenders) columns.push(await column(contender));
  const labels = [...endings.map(({ name }) => name), 'All'];
  return [
    ['Trees with nothing left', ...contenders.map(({ name }) => name)],
    ['---', ...contenders.map(() => '---')],
    ...labels.map((label, row) => [label, ...columns.map((cells) => cells[row])]),
  ]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
};

async function column({ spawner, leastNode = 0 }) {
  if (Number.parseInt(process.versions.node, 10) < leastNode) {
    return [...endings.map(() => 'not run'), `not run: needs Node ${leastNode}`];
  }
  const judge = [process.execPath, fileURLToPath(local('judge')), spawner];
  // The shell stays, as a PID 1 that reaps orphans.
  const { stdout } = await promisify(execFile)(
    ...inNamespace('sh', ['-c', '"$@"; exit', 'sh', ...judge]),
  );
  const scores = JSON.parse(stdout);
  const sum = (key) => scores.reduce((total, score) => total + score[key], 0);
  return [...scores, { clean: sum('clean'), of: sum('of') }].map(
    ({ clean, of }) => `${clean}/${of}`,
  );
}
