// Projects that share one tmux server, each of which cleans up only its own windows.
//   node windows.mjs <socket> <project> open <name> <command> [args...]
//   node windows.mjs <socket> <project> cleanup
import { createHash } from 'node:crypto';
import { identify, run } from 'procguard';
import { openLedger } from 'procguard/ledger';

const [socket, project, action, name, ...command] = process.argv.slice(2);
if (!(action === 'cleanup' || (action === 'open' && command.length > 0))) {
  console.error('Usage: node windows.mjs <socket> <project> (open <name> <command...> | cleanup)');
  process.exit(2);
}

const owner = JSON.stringify([project, socket]);
const ledger = openLedger({ app: 'procguard-example', owner });
// Window ids start again with each server, so a window is known by this mark instead.
const mark = createHash('sha256').update(owner).digest('hex');

function tmux(...words) {
  // tmux takes a final semicolon for the end of a command.
  const args = ['-S', socket, '-f', '/dev/null', ...words.map((word) => word.replace(/;$/, '\\;'))];
  return run('tmux', args, { timeout: 20_000 });
}

async function open() {
  const taken = (await ledger.list()).some((one) => one.name === name && one.status === 'same');
  if (taken) throw new Error(`${name} is already open`);
  const window = ['-d', '-P', '-F', '#{window_id} #{pane_pid}', '-n', name.replaceAll('#', '##')];
  window.push('--', 'sh', '-c', 'exec "$@"', 'sh', ...command);
  let result = await tmux('new-session', '-s', 'shared', ...window);
  if (!result.ok) result = await tmux('new-window', '-t', '=shared:', ...window);
  if (!result.ok) throw new Error(`tmux failed: ${result.stderr || result.reason}`);

  const [id, pid] = result.stdout.trim().split(' ');
  await tmux('set-option', '-w', '-t', id, '@project', mark);
  const identity = identify(Number(pid), { followExec: true });
  if (identity) await ledger.record(name, identity, { tags: { window: id } });
  console.log(`Opened ${id} (PID ${pid}).`);
}

async function ownWindows() {
  const { ok, stdout, stderr, reason } = await tmux(
    'list-windows',
    '-a',
    '-F',
    '#{window_id} #{@project}',
  );
  const noServer = /no server|server exited|no current target|No such file/.test(stderr);
  if (!ok && !noServer) throw new Error(`Cannot list the windows: ${stderr || reason}`);
  const rows = stdout.split('\n').map((line) => line.split(' '));
  return rows.filter((row) => row[1] === mark).map(([id]) => id);
}

async function cleanup() {
  const windows = await ownWindows();
  // Processes first: closing a window only sends SIGHUP, and orphans whatever ignores that.
  const { survivors } = await ledger.stop();
  // This fails for a window that has closed by itself. What counts is what is there afterwards.
  for (const id of await ownWindows()) await tmux('kill-window', '-t', id);
  const left = [...(await ownWindows()), ...survivors.map(({ pid }) => `PID ${pid}`)];
  if (left.length > 0) throw new Error(`Still there: ${left.join(', ')}`);
  console.log(`Closed ${windows.length} window(s).`);
}

await (action === 'open' ? open() : cleanup());
