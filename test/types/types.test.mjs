import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

const files = ['usage.mts', 'drop-in.mts', 'required.cts', 'terminals.mts'];

test.for([false, true])('programs compile (exactOptionalPropertyTypes: %s)', (exact) => {
  const options = {
    strict: true,
    exactOptionalPropertyTypes: exact,
    noEmit: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ESNext,
    lib: ['lib.esnext.d.ts'],
    types: ['node'],
  };
  const host = ts.createCompilerHost(options);
  const paths = files.map((file) => fileURLToPath(new URL(file, import.meta.url)));
  const problems = ts.getPreEmitDiagnostics(ts.createProgram(paths, options, host));
  expect(ts.formatDiagnostics(problems, host)).toBe('');
});
