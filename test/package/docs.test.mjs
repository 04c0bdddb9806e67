import { execFile } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { snippetsOf } from '../helpers/docs.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const pages = ['../README.md', ...readdirSync(join(root, 'docs'))];
const programsOf = (page) =>
  snippetsOf(page).filter(({ language }) => ['js', 'ts'].includes(language));
const node = (args, cwd) =>
  promisify(execFile)(process.execPath, args, { cwd }).catch((error) => error);

/** A project that has procguard, and the packages that the docs use beside it. */
function project(context) {
  const directory = scratchDirectory(context);
  mkdirSync(join(directory, 'app', 'node_modules'), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(directory, 'node_modules'), 'junction');
  symlinkSync(root, join(directory, 'app', 'node_modules', 'procguard'), 'junction');
  return join(directory, 'app');
}

test('every snippet type-checks', async (context) => {
  const directory = project(context);
  const snippets = pages.flatMap((page) =>
    programsOf(page).map(({ code }, index) => [`${page.replace('../', '')}.${index}.mts`, code]),
  );
  const wrong = ['wrong.mts', "import { run } from 'procguard'; run('a', [], { timeout: '1' });"];
  for (const [file, code] of [...snippets, wrong]) writeFileSync(join(directory, file), code);
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target esnext --types node';
  const files = [...snippets, wrong].map(([file]) => file);
  const { stdout } = await node([tsc, ...flags.split(' '), ...files], directory);
  expect(stdout.match(/^\S.*/gm)).toEqual([expect.stringMatching(/^wrong\.mts/)]);
});

test("the README's snippets run", async (context) => {
  const directory = project(context);
  const outputs = [];
  for (const { code } of programsOf('../README.md')) {
    const result = await node(['--input-type=module', '-e', code], directory);
    expect(result).toEqual({ stdout: expect.any(String), stderr: '' });
    outputs.push(result.stdout);
  }
  expect(outputs).toEqual([expect.stringMatching(/^git version/), '']);
});

test('the snippets on testing pass, and fail a test that leaves a process', async (context) => {
  const directory = project(context);
  const [check, ledger] = programsOf('testing.md').map(({ code }) => code);
  const leak = "(await import('procguard')).spawn('sleep', ['600'])";
  const exitCodeOf = async (program) => {
    writeFileSync(join(directory, 'test.mjs'), program);
    return (await node(['test.mjs'], directory)).code ?? 0;
  };
  expect(await exitCodeOf(check + ledger)).toBe(0);
  expect(await exitCodeOf(`${check + ledger}test('leak', async () => { ${leak}; });`)).toBe(1);
});

test('the shell tool on lasting jobs goes on in a second host', async (context) => {
  const directory = project(context);
  const [{ code }] = programsOf('lasting-jobs.md');
  // The ledger goes into the scratch folder, and each poll waits for an event, not for time.
  const local = code.replace("app: 'mytool'", "dir: 'ledger'").replace(', timeout: 10_000', '');
  expect(local).toContain("dir: 'ledger'");
  const compilerOptions = { target: 'esnext', module: 'esnext' };
  writeFileSync(
    join(directory, 'tool.mjs'),
    ts.transpileModule(local, { compilerOptions }).outputText,
  );
  const call = async (expression) => {
    const program = `import * as tool from './tool.mjs'; console.log(JSON.stringify(await tool.${expression}))`;
    const { stdout, stderr } = await node(['--input-type=module', '-e', program], directory);
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  };
  try {
    const command = 'echo one; read answer; echo "got $answer"; exit 3';
    expect(await call(`start('task', '${command}')`)).toBe('started');
    const first = await call("poll('task', 0)");
    expect(first).toMatchObject({ met: 'prompt', text: 'one\n', cursor: 4 });
    const second = await call(`poll('task', ${first.cursor}, 'two\\n')`);
    expect(second).toMatchObject({ met: 'exit', text: 'got two\n', exit: { code: 3 } });
  } finally {
    await call("stop('task')");
  }
});

function anchorsOf(file) {
  const headings = [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)$/gm)];
  return headings.map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link leads somewhere', () => {
  const others = [
    '../CHANGELOG.md',
    '../CONTRIBUTING.md',
    '../examples/README.md',
    '../test/README.md',
  ];
  const links = [...pages, ...others].flatMap((page) => {
    const from = join(root, 'docs', page);
    return [...readFileSync(from, 'utf8').matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(
      ([, path, anchor]) => ({ page, file: path ? join(dirname(from), path) : from, anchor }),
    );
  });
  expect(links.length).toBeGreaterThan(pages.length);
  const isBroken = ({ file, anchor }) =>
    !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  expect(links.filter(isBroken)).toEqual([]);
});

test("the users' pages link to nothing that the tarball lacks", () => {
  const forUsers = readdirSync(join(root, 'docs')).filter((page) => page !== 'architecture.md');
  const linksOut = (page) =>
    /\]\(\.\.\/(test\/|CONTRIBUTING)/.test(readFileSync(join(root, 'docs', page), 'utf8'));
  expect(forUsers.filter(linksOut)).toEqual([]);
});

test('the reference names every export and capability', async () => {
  const reference = readFileSync(join(root, 'docs', 'api.md'), 'utf8');
  const entries = await Promise.all([
    import('procguard'),
    import('procguard/ledger'),
    import('procguard/mcp'),
  ]);
  const names = entries.flatMap(Object.keys).filter((name) => name !== 'default');
  names.push(...Object.keys(entries[0].capabilities()));
  expect(names).toContain('run');
  expect(names.filter((name) => !reference.includes(`\`${name}\``))).toEqual([]);
});
