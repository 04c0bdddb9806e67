// Formats the C++ sources with clang-format, or with --check only reports.
import { execFileSync, spawnSync } from 'node:child_process';

const listing = ['ls-files', '--cached', '--others', '--exclude-standard', '*.cc', '*.h', '*.c'];
const files = execFileSync('git', listing, { encoding: 'utf8' }).trim().split('\n');
const mode = process.argv.includes('--check') ? ['--dry-run', '--Werror'] : ['-i'];
const { status, error } = spawnSync('clang-format', [...mode, ...files], { stdio: 'inherit' });
if (error) console.error(`clang-format 14 is needed on PATH: ${error.message}`);
process.exitCode = status ?? 1;
