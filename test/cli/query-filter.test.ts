import { expect, test } from 'vitest';
import { QueryFilter } from '../../lib/terminal/query-filter.js';

/** What comes out, for each place at which the output can be split. */
function outcomes(output: string): string[] {
  const all = Array.from(output, (_, at) => {
    const filter = new QueryFilter();
    return filter.pass(output.slice(0, at)) + filter.pass(output.slice(at));
  });
  return [...new Set(all)];
}

test.for([
  ...['[6n', '[?6n', '[c', '[>0c', 'Z', '[?2026$p', '[18t', '[>q', '[?u', '[>1u', '[\x1b[6n'],
  ...['P$qm\x1b\\', 'P+q544e\x1b\\', ']11;?\x07', ']4;1;?;2;?\x1b\\', ']52;c;?\x07'],
])('%j after an escape is taken out', (query) => {
  expect(outcomes(`a\x1b${query}6n`)).toEqual(['a6n']);
});

test.for([
  '[1;31m',
  '[?1049h',
  '[2 q',
  '[u',
  '[22;0t',
  'c',
  ']0;why;?\x07',
  ']8;;a:b?c\x1b\\',
  '7\xc3\xa9',
])('%j after an escape stays', (sequence) => {
  expect(outcomes(`a\x1b${sequence}b`)).toEqual([`a\x1b${sequence}b`]);
});
