import { stripVTControlCharacters } from 'node:util';
import { Box, Text, useInput } from 'ink';
import { createElement as h, useEffect, useReducer, useState } from 'react';

const REFRESH_INTERVAL = 250;

export function Dashboard({ jobs, initialSelection, notice, onEdit, onQuit }) {
  const [selection, select] = useState(initialSelection);
  const [, refresh] = useReducer((count) => count + 1, 0);
  useEffect(() => {
    const timer = setInterval(refresh, REFRESH_INTERVAL);
    return () => clearInterval(timer);
  }, []);

  useInput((input, key) => {
    if (key.upArrow) select(Math.max(selection - 1, 0));
    if (key.downArrow) select(Math.min(selection + 1, jobs.length - 1));
    if (input === 's') jobs[selection].stop();
    if (input === 'e') onEdit(selection);
    if (input === 'q') onQuit();
  });

  return h(
    Box,
    { flexDirection: 'column' },
    ...jobs.map((job, index) => h(JobView, { job, selected: index === selection })),
    notice && line(notice, { color: 'red' }),
    line('up/down select   s stop   e open output in $EDITOR   q quit', { dimColor: true }),
  );
}

function JobView({ job, selected }) {
  const processes = job.processes();
  const total = processes.reduce((sum, { rssBytes }) => sum + rssBytes, 0);
  const lastOutput = job.output.trimEnd().split('\n').at(-1);
  return h(
    Box,
    { flexDirection: 'column', marginBottom: 1 },
    line(`${selected ? '>' : ' '} [${job.status}, ${mebibytes(total)}] ${job.command}`, {
      bold: selected,
    }),
    ...processes.map(({ depth, pid, name, rssBytes }) =>
      line(`    ${'  '.repeat(depth)}${pid} ${name} ${mebibytes(rssBytes)}`),
    ),
    lastOutput ? line(`    ${lastOutput}`, { dimColor: true }) : null,
  );
}

// Output and process names come from other programs: they must not reach the terminal as commands.
function line(text, style) {
  const printable = stripVTControlCharacters(text).replace(/\p{Cc}/gu, ' ');
  return h(Text, { wrap: 'truncate', ...style }, printable);
}

function mebibytes(bytes) {
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
