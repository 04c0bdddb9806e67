import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isLauncher } from '../../lib/start/launchers.js';

test.for([
  ['/usr/bin/xdg-open', ['page'], true],
  ['C:\\Tools\\OPEN.EXE', [], true],
  ['/bin/sh', ['-c', 'open "a; b" >/dev/null 2>&1 &'], true],
  ['bash', ['-c', "'/opt/my tools/xclip' -i"], true],
  ['cmd.exe', ['/d', '/s', '/c', '"open a^&b"'], true],
  ['openssl', [], false],
  ['echo', ['open'], false],
  ['sh', ['open'], false],
  ['sh', ['-c', 'open page && serve'], false],
  ['sh', ['-c', 'open page & serve'], false],
  ['sh', ['-c', 'open "$(serve)"'], false],
  ['sh', ['-c', 'open page\nserve'], false],
] as const)('%s %j is a launcher: %s', ([file, args, expected]) => {
  expect(isLauncher([file, ...args])).toBe(expected);
});

test('quoted text never counts as a command, and a command after it always does', () => {
  const quoted = fc.string().map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  const separator = fc.constantFrom(';', '&&', '|', '&', '\n');
  fc.assert(
    fc.property(quoted, separator, (word, then) => {
      expect(isLauncher(['sh', '-c', `open ${word}`])).toBe(true);
      expect(isLauncher(['sh', '-c', `open ${word} ${then} serve`])).toBe(false);
    }),
    { seed: 1 },
  );
});
