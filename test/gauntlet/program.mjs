import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const sources = fileURLToPath(new URL('program', import.meta.url));
const output = fileURLToPath(new URL('../../build/test', import.meta.url));
let built;

/** The path of the fixture program, compiled on first use after its sources change. */
export function shapeProgram() {
  built ??= build();
  return built;
}

function build() {
  const files = readdirSync(sources).map((name) => join(sources, name));
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(file));
  const directory = join(output, hash.digest('hex').slice(0, 16));
  const program = join(directory, 'shape');
  if (existsSync(program)) return program;

  mkdirSync(directory, { recursive: true });
  // Test files run in parallel, and none may execute a half-written program.
  const draft = `${program}.${process.pid}`;
  const flags = ['-std=gnu11', '-D_GNU_SOURCE', '-Wall', '-Wextra', '-pthread', '-o', draft];
  const libraries = process.platform === 'linux' ? ['-lrt'] : [];
  execFileSync('cc', [...flags, ...files.filter((file) => file.endsWith('.c')), ...libraries]);
  renameSync(draft, program);
  return program;
}
