import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseLaunch } from '../../examples/relaunch/choose-launch.mjs';
import { example, startApplication } from '../helpers/application.mjs';
import { isAlive } from '../helpers/processes.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';

const live = { id: 'a1', sessionId: 'talk-1', kind: 'background', state: 'working' };
const attach = { action: 'attach', args: ['attach', 'a1'] };
const resume = { action: 'resume', args: ['--resume', 'talk-1'] };
const fresh = { action: 'fresh', args: [] };
const transcript = { 'talk-1.jsonl': '' };

function setUp(context, files) {
  const directory = scratchDirectory(context);
  for (const [name, content] of Object.entries(files)) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    writeFileSync(join(directory, name), text);
  }
  const log = join(directory, 'calls');
  const calls = () => (existsSync(log) ? readFileSync(log, 'utf8').match(/\d+/g).map(Number) : []);
  context.onTestFinished(() => expect(calls().filter(isAlive)).toEqual([]));
  const cli = [process.execPath, fixture('examples/agent-cli.cjs'), directory];
  const request = { cli, conversationId: 'talk-1', transcripts: directory, timeout: 30_000 };
  return { directory, request, calls };
}

test.for([
  ['a live agent', [live], attach],
  ['an unfamiliar state', [{ ...live, state: 'pondering' }], attach],
  ['no state', [{ ...live, state: undefined }], attach],
  ['a live agent after others', [null, {}, { ...live, id: 'a0', state: 'done' }, live], attach],
  ['a byte order mark', `\uFEFF${JSON.stringify([live])}\r\n`, attach],
  ['finished agents', ['done', 'failed', 'stopped'].map((state) => ({ ...live, state })), resume],
  ['other kinds', ['interactive', undefined].map((kind) => ({ ...live, kind })), resume],
  ['other conversations', ['talk-2', undefined].map((id) => ({ ...live, sessionId: id })), resume],
  ['no usable short id', [undefined, '', '--help'].map((id) => ({ ...live, id })), resume],
])('a list with %s', async ([, agents, expected], context) => {
  const { request } = setUp(context, { agents, ...transcript });
  expect(await chooseLaunch(request)).toEqual(expected);
});

test.for([
  ['finds nothing', [], fresh],
  ['fails', '', { ...fresh, warning: expect.any(String) }],
])(
  'without a transcript, it starts fresh if the probe %s',
  async ([, agents, expected], context) => {
    expect(await chooseLaunch(setUp(context, { agents }).request)).toEqual(expected);
  },
);

test.for([
  ['prints something else', { agents: 'Unknown command' }],
  ['prints no array', { agents: live }],
  ['exits with an error', { agents: [live], fail: '' }],
  ['hangs', { agents: [live], hang: '' }, { timeout: 300 }],
  ['is missing', {}, { cli: ['no-such-agent-cli'] }],
])('it falls back when the CLI %s', async ([, files, changes], context) => {
  const { request } = setUp(context, { ...files, ...transcript });
  const warning = expect.stringMatching(/^.+$/);
  expect(await chooseLaunch({ ...request, ...changes })).toEqual({ ...resume, warning });
});

test('without a usable id, the probe is never run', async (context) => {
  const { request, calls } = setUp(context, { agents: [{ ...live, sessionId: undefined }] });
  expect(await chooseLaunch({ ...request, conversationId: undefined })).toEqual(fresh);
  await expect(chooseLaunch({ ...request, conversationId: '../x' })).rejects.toThrow('"../x"');
  expect(calls()).toEqual([]);
});

test('the program launches what was chosen and passes its status on', async (context) => {
  const files = { agents: [], conversation: 'talk-1\r\n', ...transcript };
  const { directory, request } = setUp(context, files);
  const args = [example('relaunch/main.mjs'), directory, ...request.cli];

  const { code, output } = await startApplication(context, process.execPath, args).finished();

  expect(output).toContain('launched with ["--resume","talk-1"]');
  expect(code).toBe(4);
});
