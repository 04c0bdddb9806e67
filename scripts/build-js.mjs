// Bundles lib/ into dist/. The folders that hold state go into one CommonJS file, core.js, which
// every entry point loads: so `import` and `require` share one copy, and start-up reads few files.
import { chmodSync, copyFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, posix, relative, resolve, sep } from 'node:path';
import { build } from 'esbuild';
import { root } from './lib/places.mjs';

const require = createRequire(import.meta.url);
const lib = join(root, 'lib');
const dist = join(root, 'dist');
const coreFolders = [
  ...['errors', 'runtime', 'binding', 'identity', 'snapshot', 'signal', 'guard', 'request'],
  ...['output', 'start', 'capture', 'spawn', 'run'],
];
const entryPoints = {
  ledger: 'ledger',
  mcp: 'adapters/mcp',
  pty: 'adapters/pty',
  'tree-kill': 'adapters/tree-kill',
};
// Each is a file of its own, which is required when it is first used.
const lazyModules = {
  'job/lazy': 'lazy-job',
  'plain/index': 'lazy-plain',
  'register/guard-all': 'lazy-register',
  'terminal/terminal': 'lazy-terminal',
};

await bundle('core', { contents: await coreEntry(), inlined: coreFolders });
writeMainEntry();

for (const [source, name] of Object.entries(lazyModules)) await bundle(name, { source });

for (const [name, source] of Object.entries(entryPoints)) {
  await bundle(name, { source });
  writeWrappers(name, source);
}

await bundle('cli', { source: 'cli/main' });
chmodSync(join(dist, 'cli.js'), 0o755);

// The preload leaves core.js unread until a process is started.
await bundle('register-hooks', { source: 'register', inlined: ['runtime'] });
write('register.js', "require('./register-hooks.js');");
write('register.d.ts', 'export {};');
// It runs in whatever Node the application starts.
await bundle('parent', { source: 'register/parent-entry', target: 'node10' });

// Of the development dependencies that are bundled.
for (const [name, licence] of Object.entries({
  'exodus-bytes': '@exodus/bytes/LICENSE',
  'get-east-asian-width': 'get-east-asian-width/license',
  'xterm-addon-unicode11': '@xterm/addon-unicode11/LICENSE',
})) {
  copyFileSync(join(root, 'node_modules', licence), join(dist, `${name}.LICENSE`));
}

// Plain properties, as no export is ever reassigned. For `export *`, esbuild would define two getters
// for each name at every start-up.
async function coreEntry() {
  const { metafile } = await build({
    entryPoints: coreFolders.map((folder) => join(lib, folder, 'index.ts')),
    outdir: dist,
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    metafile: true,
    write: false,
  });
  const folders = Object.values(metafile.outputs);
  return [
    "'use strict';",
    ...folders.map(
      ({ exports, entryPoint }) =>
        `import { ${exports} } from ${JSON.stringify(resolve(entryPoint))};`,
    ),
    "import * as api from './index.js';",
    `module.exports = { api, ${[...new Set(folders.flatMap(({ exports }) => exports))]} };`,
  ].join('\n');
}

function bundle(name, { source, contents, inlined = [], target = 'node20' }) {
  const toOwnFile = ({ path, resolveDir, kind }) => {
    const imported = relative(lib, resolve(resolveDir, path)).replaceAll(sep, '/');
    const [folder] = posix.dirname(imported).split('/');
    // To inline a `require`, esbuild would wrap each module that it reaches in a function.
    const isInlined = inlined.includes(folder) && kind !== 'require-call';
    const isShared = coreFolders.includes(folder) && !isInlined;
    const file = isShared ? 'core' : lazyModules[imported.replace(/\.js$/, '')];
    return file && { path: `./${file}.js`, external: true };
  };
  return build({
    ...(source
      ? { entryPoints: [join(lib, `${source}.ts`)] }
      : { stdin: { contents, resolveDir: lib } }),
    outfile: join(dist, `${name}.js`),
    bundle: true,
    platform: 'node',
    target,
    // A development dependency is bundled: @exodus/bytes is an ES module, which Node 20.0 cannot require.
    external: [...Object.keys(require('../package.json').dependencies), 'procguard/package.json'],
    plugins: [
      { name: 'own-files', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, toOwnFile) },
    ],
    logLevel: 'warning',
  });
}

function write(file, ...lines) {
  writeFileSync(join(dist, file), lines.map((line) => `${line}\n`).join(''));
}

// Node scans the text of a CommonJS file that is imported, at about a millisecond for each kilobyte.
// So index.mjs and the preload go through files of one line.
function writeMainEntry() {
  const { default: _, ...api } = require(join(dist, 'core.js')).api;
  const names = Object.keys(api).join(', ');
  write('api.js', "exports.api = require('./core.js').api;");
  write(
    'index.mjs',
    "import core from './api.js';",
    `export const { ${names} } = core.api;`,
    'export default core.api.default;',
  );
  write(
    'index.js',
    "const { api } = require('./core.js');",
    'module.exports = api.default;',
    '// Names the exports for tools that read this file without running it.',
    `0 && (module.exports = { ${names} });`,
  );
  writeDeclarations('index', 'index', true);
}

function writeWrappers(name, source) {
  const api = require(join(dist, `${name}.js`));
  const names = Object.keys(api).filter((key) => key !== 'default');
  const isFunction = typeof api === 'function';
  const imported = `import api from './${name}.js';`;
  const byDefault = isFunction || 'default' in api ? ['export default api;'] : [];
  write(`${name}.mjs`, imported, `export const { ${names.join(', ')} } = api;`, ...byDefault);
  if (!isFunction) return writeDeclarations(name, source, 'default' in api);
  // `require` returns the function itself, and it is the default import.
  const members = names.map((key) => `export declare const ${key}: typeof api.${key};`);
  write(`${name}.d.mts`, imported, ...byDefault, ...members);
  write(`${name}.d.ts`, `import api = require('./types/${source}.js');`, 'export = api;');
}

function writeDeclarations(name, source, hasDefault) {
  const from = `from './types/${source}.js';`;
  // For CommonJS, TypeScript takes the whole module for the default export.
  write(`${name}.d.ts`, `export * ${from}`);
  write(`${name}.d.mts`, `export * ${from}`, ...(hasDefault ? [`export { default } ${from}`] : []));
}
