// Every test here runs in a PID namespace of its own, where a wrong signal can harm nothing.
import { expect, test } from 'vitest';
import { numbersOf } from '../gauntlet/guarded.mjs';
import { hostOf, scenarioCommand } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';

/** Runs the host under a shell that is PID 1, says `status` when it ends, and then goes on. */
function startUnderInit(context, input, scenario, { afterwards = ':', env } = {}) {
  needNamespace(context);
  const script = `"$@"; echo "{\\"status\\":$?}"; ${afterwards}; read _`;
  const command = scenarioCommand(scenario, input).flat();
  return hostOf(context, inNamespace('sh', ['-c', script, 'sh', ...command]), { env });
}

/** Runs the host under a second shell, which leads its group and is not init. */
function startUnderGroupLeader(context, scenario) {
  needNamespace(context);
  const leader = ['sh', '-c', '"$@"; exit', 'sh', ...scenarioCommand(scenario).flat()];
  return hostOf(context, inNamespace('sh', ['-c', 'setsid "$@"; exit', 'sh', ...leader]));
}

// The event loop is held from before the group ends, so JavaScript still believes in it.
function reuseThenEnd({ procguard, require, origin, ending, stranger, report, blockUntil }) {
  const { spawn, execSync } = require('node:child_process');
  const { existsSync, readFileSync, writeFileSync } = require('node:fs');
  const orphan = (prefix) => Number(execSync(`${prefix} sleep 60 >/dev/null 2>&1 & echo $!`));
  // The pid that is to be reused lies well above those that the host's threads take.
  writeFileSync('/proc/sys/kernel/ns_last_pid', '499');
  let guard;
  if (origin === 'spawned') guard = procguard.spawn('sleep', ['60'], { containment: 'group' });
  else {
    const pid = orphan(origin === 'adopted group' ? 'setsid' : '');
    blockUntil(() => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n');
    guard = procguard.guard(pid);
  }
  const { pid } = guard.identity;
  // Start times have 10 ms ticks.
  const tickOver = performance.now() + 20;
  blockUntil(() => performance.now() > tickOver);
  process.kill(pid, 'SIGKILL');
  blockUntil(() => !existsSync(`/proc/${pid}`));

  writeFileSync('/proc/sys/kernel/ns_last_pid', String(pid - 1));
  const successor = spawn(...stranger, { detached: true, stdio: 'ignore' });
  writeFileSync('/proc/sys/kernel/ns_last_pid', '999');
  blockUntil(() => readFileSync(`${stranger[1][1]}/log`, 'utf8').includes('ready'));
  writeFileSync(`${stranger[1][1]}/pid`, String(pid));
  report({ reused: successor.pid === pid });

  if (ending === 'SIGTERM') process.kill(process.pid, 'SIGTERM');
  if (ending === 'exit') process.exit(0);
  guard.signalTree('SIGUSR1');
  guard.kill?.('SIGUSR2');
  const stopping = guard.stop({ gracePeriod: 1 });
  procguard.reaper.killAll();
  stopping.then(() => process.exit(0));
}

if (process.platform === 'linux') {
  describeMatrix(['', 'pidfd-group', 'pidfd'])(
    'a reused id is never signalled (disabled: %j)',
    (disabled, test) => {
      const cases = ['spawned', 'adopted group', 'adopted process'].flatMap((origin) =>
        ['stop', 'exit', 'SIGTERM'].map((ending) => [origin, ending]),
      );
      test.for(cases)('%s, on %s', async ([origin, ending], context) => {
        const tree = specimen(context, 'witness');
        const host = startUnderInit(
          context,
          { origin, ending, stranger: tree.command },
          reuseThenEnd,
          {
            env: { PROCGUARD_DISABLE: disabled, STRANGER: tree.directory },
            afterwards: 'kill -WINCH "$(cat "$STRANGER/pid")"',
          },
        );
        expect(await host.next('reused')).toBe(true);
        expect(await host.next('status')).toBe(ending === 'SIGTERM' ? 143 : 0);
        await tree.logged('signal');
        expect(tree.signals()).toEqual(numbersOf('SIGWINCH'));
      });
    },
  );

  test('guard refuses init, the host, its ancestors and whatever names a group', async (context) => {
    const scenario = ({ procguard, report }) => {
      const refusal = (target) => {
        try {
          procguard.guard(target);
        } catch (error) {
          return error.code;
        }
      };
      report({ codes: [0, -1, -process.pid, 1, process.pid, process.ppid].map(refusal) });
      report({ listed: procguard.reaper.list().length });
    };
    const host = startUnderGroupLeader(context, scenario);
    expect(await host.next('codes')).toEqual([
      ...Array(3).fill('ERR_OUT_OF_RANGE'),
      ...Array(3).fill('ERR_PROCGUARD_PROTECTED'),
    ]);
    expect(await host.next('listed')).toBe(0);
  });

  test("the addon by itself refuses pids 0 and 1, the host, and the host's group", async (context) => {
    const scenario = ({ procguard, require, report }) => {
      const addon = { exports: {} };
      const path = `../../../prebuilds/${process.platform}-${process.arch}/procguard.node`;
      process.dlopen(addon, require.resolve(path));
      const policy = {
        stop: { gracePeriod: 0 },
        leftovers: 'keep',
        spare: { programs: [] },
        label: '',
        keeperPath: '',
        hasLibuv: true,
      };
      const refusal = (pid) => {
        const { startMarker } = procguard.identify(pid || 1);
        try {
          const { failed } = addon.exports.adoptTree({ ...policy, pid, startMarker });
          return failed && require('node:util').getSystemErrorName(failed.errno);
        } catch (error) {
          return error.name;
        }
      };
      report({ errors: [0, 1, process.pid, process.ppid].map(refusal) });
    };
    const host = startUnderGroupLeader(context, scenario);
    expect(await host.next('errors')).toEqual(['RangeError', 'EINVAL', 'EINVAL', 'EINVAL']);
  });

  test.for(['stop', 'exit', 'SIGTERM'])(
    "on %s, a child in the host's group goes alone",
    async (ending, context) => {
      const [adopted, bystander] = [specimen(context, 'deaf-child'), specimen(context, 'lone')];
      const input = { adopted: adopted.command, bystander: bystander.command, ending };
      const host = startUnderInit(
        context,
        input,
        async ({ procguard, require, adopted, bystander, ending, go }) => {
          const { spawn } = require('node:child_process');
          spawn(...bystander, { stdio: 'ignore' });
          const guard = procguard.guard(spawn(...adopted, { stdio: 'ignore' }), {
            gracePeriod: 50,
          });
          await go();
          if (ending === 'stop') await guard.stop();
          if (ending === 'SIGTERM') process.kill(process.pid, 'SIGTERM');
          else process.exit(0);
        },
      );
      await Promise.all([adopted.ready(), bystander.ready()]);
      host.go();
      expect(await host.next('status')).toBe(ending === 'SIGTERM' ? 143 : 0);
      await adopted.gone();
      expect(bystander.alive).toBe(true);
    },
  );
}
