import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { capabilities } from 'procguard';
import { expect, test, vi } from 'vitest';
import { ShellTool } from '../../examples/shell-tool/shell-tool.mjs';
import { example, startApplication } from '../helpers/application.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';
import { isAlive, killAfterTest, until, untilGone } from '../helpers/processes.mjs';
import { need, needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const withNode = (script) => `"${process.execPath}" -e "${script}"`;

function toolFor(context, limits) {
  const tool = new ShellTool({ patience: 50_000, ...limits });
  context.onTestFinished(() => tool.stopAll().then(() => {}));
  return tool;
}

// The commands are for a POSIX shell.
if (process.platform !== 'win32') {
  test('output keeps its order, and a failure is explained', async (context) => {
    const tool = toolFor(context);
    const { state, text } = await tool.execute('echo a; echo b >&2; echo c; exit 3');
    expect(text).toMatch(/^a\nb\nc\n\[.*exited with code 3\]$/);
    expect([state, tool.jobs()]).toEqual(['failed', []]);
  });

  test('long output keeps its head and its tail, as plain text', async (context) => {
    const command = String.raw`printf '\033[31m1%%\r100%%\033[m\n'; seq 1 50000`;
    const { text } = await toolFor(context, { maxLength: 80 }).execute(command);
    expect(text).toMatch(/^100%\n1\n.*omitted.*\n50000$/s);
    expect(text.length).toBeLessThanOrEqual(80);
  });

  test('the directory and exported variables carry over, as text', async (context) => {
    const [tool, cwd] = [toolFor(context), scratchDirectory(context)];
    await tool.execute(`mkdir "a 'b"; cd a*; export KEPT=$'x=\\n$(y)'; LOST=1; exit 1`, { cwd });
    const { text } = await tool.execute('echo "$PWD|$KEPT|$LOST|$#|$PAGER"');
    expect(text).toBe(`${cwd}/a 'b|x=\n$(y)||0|cat`);
  });

  test('a password goes from the user to the command, past the model', async (context) => {
    need(context, capabilities().promptDetection, 'prompts cannot be seen here');
    const askUser = vi.fn().mockResolvedValueOnce('hunter2');
    const tool = toolFor(context, { askUser });
    const command = 'read -rsp "Password: " word; printf " got "; printf %s "$word" | wc -c';
    const { state, text } = await tool.execute(command);
    expect([state, text]).toEqual(['succeeded', 'Password:  got 7']);
    expect(askUser.mock.calls).toEqual([['bash: Password:']]);
    // The second time, the user declines.
    expect((await tool.execute(command)).state).toBe('failed');
  });

  test('a slow command goes on in the background, and each read has what is new', async (context) => {
    const [tool, cwd] = [toolFor(context, { patience: 50 }), scratchDirectory(context)];
    const command = 'echo one; until [ -e "go" ]; do sleep 0.02; done; echo two';
    const { id, state, text } = await tool.execute(command, { cwd });
    expect(state).toBe('running');
    await tool.execute(': > go', { cwd });
    const texts = [text];
    await until(async () => {
      const reply = await tool.read(id);
      texts.push(reply.text);
      return reply.state === 'succeeded';
    });
    expect(texts.join('\n').match(/^\w+$/gm)).toEqual(['one', 'two']);
  });

  test('prompts are answered', async (context) => {
    need(context, capabilities().promptDetection, 'prompts cannot be seen here');
    const tool = toolFor(context);
    const command = 'printf "Name? "; read a; printf "Sure? "; read b; echo "$a: $b"';
    const { id, ...first } = await tool.execute(command);
    expect(first).toEqual({ state: 'asking', text: `Name?\n[job ${id} is waiting for input]` });
    expect((await tool.answer(id, 'Ada')).text).toMatch(/Sure\?\n\[job/);
    const text = expect.stringMatching(/Ada: yes$/);
    expect(await tool.answer(id, 'yes')).toEqual({ id, state: 'succeeded', text });
  });

  test('a server is found by its address, outlasts the timeout, and is stopped', async (context) => {
    const tool = toolFor(context, { timeout: ONCE_READY });
    const server = withNode(`const server = http.createServer((_, reply) => reply.end('hi'));
      server.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + server.address().port))`);
    const { id, text } = await tool.execute(server);
    const [, url] = text.match(/serving (.*)\]/);
    expect((await tool.execute('sleep 600')).text).toMatch(/timed out/);
    expect(await (await fetch(url)).text()).toBe('hi');
    const [{ pids }] = tool.jobs();

    await tool.stop(id);
    expect([pids.filter(isAlive), tool.jobs()]).toEqual([[], []]);
    await expect(tool.stop(id)).rejects.toThrow('no job');
  });

  test('a command that takes too much memory is killed', async (context) => {
    const hog = withNode('globalThis.held = Buffer.alloc(2 ** 27, 1); setTimeout(() => {}, 6e5)');
    const reply = await toolFor(context, { memoryBytes: 2 ** 26 }).execute(hog);
    expect(reply).toMatchObject({ state: 'failed', text: expect.stringContaining('memoryBytes') });
  });

  test('a daemon is spared', async (context) => {
    needProgram(context, 'ssh-agent');
    const [tool, cwd] = [toolFor(context), scratchDirectory(context)];
    const { text } = await tool.execute('ssh-agent -s -a "$PWD/agent"', { cwd });
    const agent = Number(text.match(/SSH_AGENT_PID=(\d+)/)[1]);
    killAfterTest(context, agent);
    await tool.stopAll();
    expect(isAlive(agent)).toBe(true);
  });

  test('cancelling ends the whole command and returns its output so far', async (context) => {
    const cwd = scratchDirectory(context);
    const cancellation = new AbortController();
    const command = 'echo begun; sleep 600 & echo $! > pid.new; mv pid.new pid; wait';
    const pending = toolFor(context).execute(command, { cwd, signal: cancellation.signal });
    await until(() => existsSync(join(cwd, 'pid')));
    cancellation.abort();

    expect((await pending).text).toMatch(/^begun\n\[.*aborted/);
    expect(isAlive(Number(readFileSync(join(cwd, 'pid'), 'utf8')))).toBe(false);
  });

  test.for(['end of input', 'SIGKILL'])('jobs end with the prompt: %s', async (ending, context) => {
    const prompt = startApplication(context, process.execPath, [example('shell-tool/main.mjs')]);
    prompt.stdin.write('sleep 600 &\nsleep 601 &\nstop 1\njobs\n');
    const pid = Number((await prompt.printed(/job 2\]\n\n2: .* \(pid (\d+)\)/))[1]);
    expect(isAlive(pid)).toBe(true);

    if (ending === 'SIGKILL') process.kill(prompt.pid, 'SIGKILL');
    else prompt.stdin.end();

    expect((await prompt.finished()).code).toBe(ending === 'SIGKILL' ? null : 0);
    await untilGone(pid);
  });
}
