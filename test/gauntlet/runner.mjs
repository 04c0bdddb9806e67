import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isAlive, until } from '../helpers/processes.mjs';
import { launchHost } from './host.mjs';
import { isStopped } from './inspect.mjs';
import { createSpecimens } from './specimen.mjs';

const hostScript = fileURLToPath(new URL('hosts/gauntlet.mjs', import.meta.url));

/** The URL of a module in spawners/. */
export function spawnerNamed(name) {
  return new URL(`spawners/${name}.mjs`, import.meta.url).href;
}

/**
 * Has one host start all `shapes`, applies `ending`, and judges each tree. Cleans up after itself.
 *
 * `spawner` is the URL of a module whose default export is `(file, args, options) => ({ stop })`.
 * It gets `options`, with `timeout` added for that ending. The verdict is taken when the trees that
 * `awaited` selects are empty, or `patience` milliseconds after the ending.
 * `runtime` is the command line that runs the host, if that is not to be Node.
 *
 * Resolves with the host's `status` and `stderr`, and for each shape a cell: whether anything
 * `survived`, whether the leader or its parent did, and what `stop` resolved with.
 */
export async function runGauntlet({ spawner, options, shapes, ending, env, runtime, ...judging }) {
  const specimens = createSpecimens(shapes.map(({ name }) => name));
  const gate = join(specimens[0].directory, 'gate');
  const trees = specimens.map(({ command, directory }) => ({ command, directory }));
  const plan = { spawner, options, trees, gate, inside: ending.inside };
  const [file, ...flags] = runtime ?? [process.execPath];
  const host = launchHost(file, [...flags, hostScript, JSON.stringify(plan)], { env });
  try {
    const containments = await host.next('started');
    for (const specimen of specimens) await specimen.ready();
    writeFileSync(gate, '');
    if (ending.withKeepers) await killKeepers(host, specimens);
    await ending.first?.();
    const { stops = [] } = await applyEnding(host, ending);
    const verdicts = await judge(host, shapes, specimens, judging);
    const cells = verdicts.map((verdict, index) => ({
      ...verdict,
      ...stops[index],
      containment: containments[index],
    }));
    const status = ending.status ? await host.status : await letExit(host, specimens);
    return { cells, status, stderr: host.stderr };
  } finally {
    await host.dispose();
    await Promise.all(specimens.map((specimen) => specimen.dispose()));
  }
}

// The host is suspended first, or it would see them die and step in.
async function killKeepers(host, specimens) {
  host.kill('SIGSTOP');
  await until(() => isStopped(host.pid), 'the host is suspended');
  for (const { parent } of specimens) process.kill(parent, 'SIGKILL');
}

async function applyEnding(host, { inside, signal, toGroup, status, killAfter }) {
  if (inside) host.go();
  const hostAnswers = inside && (signal || !status);
  const answer = hostAnswers ? await host.next('done') : {};
  if (signal) (toGroup ? host.killGroup : host.kill)(signal);
  if (killAfter) setTimeout(() => host.kill('SIGKILL'), killAfter).unref();
  if (status) await until(() => !host.running, 'the host has ended');
  return answer;
}

async function judge(host, shapes, specimens, { awaited = () => true, patience = 20_000 }) {
  const cells = shapes.map((shape, index) => {
    const { leader, parent } = specimens[index];
    return () => ({
      shape,
      survived: specimens[index].alive,
      leaderSurvived: isAlive(leader),
      keeperSurvived: parent !== host.pid && isAlive(parent),
    });
  });
  const isClear = (cell) => !cell.survived && !cell.leaderSurvived && !cell.keeperSurvived;
  let pending = cells.filter((_, index) => awaited(shapes[index]));
  const deadline = performance.now() + patience;
  const settled = () => {
    pending = pending.filter((look) => !isClear(look()));
    return pending.length === 0 || performance.now() > deadline;
  };
  await until(settled, 'the verdict', Number.POSITIVE_INFINITY);
  return cells.map((look) => look());
}

async function letExit(host, specimens) {
  await Promise.all(specimens.map((specimen) => specimen.end()));
  host.endInput();
  await until(() => !host.running, 'the host exits by itself');
  return host.status;
}
