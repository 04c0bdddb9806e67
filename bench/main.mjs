// Prints one table of ratios, then the gauntlet's score. `npm run bench -- spawn run` picks files of rows/.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus, release, type } from 'node:os';
import { fileURLToPath } from 'node:url';

const folder = new URL('rows/', import.meta.url);
const known = [...readdirSync(folder).map((file) => file.replace('.mjs', '')), 'score'];
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = wanted.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No benchmark ${unknown.join(', ')}. There are: ${known.join(', ')}`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${type()} ${release()}, ${cpus().length} x ${cpus()[0].model}\n`,
);
console.log('| Row | procguard | Peer | Floor | Ratio | Aim | |\n|---|---|---|---|---|---|---|');
for (const name of wanted.filter((name) => name !== 'score')) {
  for (const row of measureInOwnProcess(name)) console.log(format(row));
}
if (wanted.includes('score')) console.log(`\n${await (await import('./score.mjs')).default()}`);

// The cost of Node's spawn grows with the host, so no row may inherit another's memory.
function measureInOwnProcess(name) {
  const script = `const { default: rows } = await import(${JSON.stringify(new URL(`${name}.mjs`, folder))});
    console.log(JSON.stringify(await rows()));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd: fileURLToPath(folder),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return JSON.parse(output);
}

function format({ name, ours, peer, peerName, floor, aim, unit = 'ms' }) {
  const figure = (value) => (value === undefined ? '' : `${Number(value.toPrecision(3))} ${unit}`);
  const ratio = (value) => (value === undefined ? '' : Number(value.toPrecision(2)));
  const verdict = aim === undefined ? '' : ours / peer <= aim ? 'met' : 'missed';
  const cells = [
    name,
    figure(ours),
    `${figure(peer)}, ${peerName}`,
    figure(floor),
    ratio(ours / peer),
    ratio(aim),
    verdict,
  ];
  return `| ${cells.join(' | ')} |`;
}
