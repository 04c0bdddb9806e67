import { expect, test } from 'vitest';
import { example, startApplication } from '../helpers/application.mjs';
import { isAlive } from '../helpers/processes.mjs';

test('the demo shows survivors only under child_process, and then ends them', async (context) => {
  const demo = startApplication(context, process.execPath, [example('demo/demo.mjs')]);
  const { code, output } = await demo.finished();

  const rows = [...output.matchAll(/ {2}(\S[\w ]+) \(pid (\d+)\) +(\S[\w ]+) \(pid (\d+)\)$/gm)];
  expect(rows, output).toHaveLength(3);
  expect(rows.at(-1)[1]).toMatch(/STILL RUNNING$/);
  expect(rows.map((row) => row[3])).toEqual(['gone', 'gone', 'gone']);
  expect(rows.flatMap((row) => [Number(row[2]), Number(row[4])]).filter(isAlive)).toEqual([]);
  expect(code).toBe(0);
});
