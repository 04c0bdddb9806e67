import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ShellTool } from '../../examples/shell-tool/shell-tool.mjs';
import { example, startApplication } from '../helpers/application.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

// The commands are for a POSIX shell.
if (process.platform !== 'win32') {
  test('output keeps its order, and a failure is explained', async () => {
    const { ok, text, job } = await new ShellTool().execute('echo a; echo b >&2; echo c; exit 3');
    expect(text).toMatch(/^a\nb\nc\n\[.*\b3\b.*\]$/);
    expect([ok, job]).toEqual([false, undefined]);
  });

  test('long output keeps its head and tail', async () => {
    const { text } = await new ShellTool({ maxOutput: 100 }).execute('seq 1 50000');
    expect(text).toMatch(/^1\n2\n[\s\S]{1,100}\n50000\n\[\d+ bytes left out of the middle\]$/);
  });

  test('a timeout ends a command that never would', async () => {
    const tool = new ShellTool({ timeout: 100 });
    const { ok, text } = await tool.execute('sleep 600');
    expect(text).toMatch(/timed out/);
    expect([ok, tool.jobs()]).toEqual([false, []]);
  });

  test('cancelling ends the whole command and returns its output so far', async (context) => {
    const cwd = scratchDirectory(context);
    const cancellation = new AbortController();
    const command = 'echo begun; sleep 600 & echo $! > pid.new; mv pid.new pid; wait';
    const pending = new ShellTool().execute(command, { cwd, signal: cancellation.signal });
    await until(() => existsSync(join(cwd, 'pid')));
    cancellation.abort();

    expect(await pending).toMatchObject({ ok: false, text: expect.stringMatching(/^begun\n\[/) });
    expect(isAlive(Number(readFileSync(join(cwd, 'pid'), 'utf8')))).toBe(false);
  });

  test('background jobs are listed, and stopped one at a time', async (context) => {
    const tool = new ShellTool();
    context.onTestFinished(() => tool.stopAll());
    const command = 'sleep 600 & echo $!';
    const results = [await tool.execute(command), await tool.execute(command)];
    const pids = results.map(({ text }) => Number.parseInt(text, 10));
    expect(tool.jobs()).toMatchObject(
      results.map(({ job }, index) => ({ id: job, command, processes: [{ pid: pids[index] }] })),
    );

    await tool.stop(results[0].job);
    expect(pids.map(isAlive)).toEqual([false, true]);
    expect(tool.jobs()).toMatchObject([{ id: results[1].job }]);
    await expect(tool.stop(results[0].job)).rejects.toThrow('no job');

    await tool.stopAll();
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test.for(['end of input', 'SIGKILL'])('jobs end with the prompt: %s', async (ending, context) => {
    const prompt = startApplication(context, process.execPath, [example('shell-tool/main.mjs')]);
    prompt.stdin.write('sleep 600 &\nsleep 601 &\nstop 1\njobs\n');
    const pid = Number((await prompt.printed(/1 stopped, 0 left\n2: .* \(pid (\d+)\)/))[1]);
    expect(isAlive(pid)).toBe(true);

    if (ending === 'SIGKILL') process.kill(prompt.pid, 'SIGKILL');
    else prompt.stdin.end();

    expect((await prompt.finished()).code).toBe(ending === 'SIGKILL' ? null : 0);
    await untilGone(pid);
  });
}
