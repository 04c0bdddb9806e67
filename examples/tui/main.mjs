// Runs several commands and shows their live trees: node main.mjs 'npm run dev' 'make watch'
import { render } from 'ink';
import { createElement } from 'react';
import { Dashboard } from './dashboard.mjs';
import { openInEditor } from './editor.mjs';
import { Job } from './job.mjs';

const commands = process.argv.slice(2);
if (commands.length === 0 || !process.stdin.isTTY) {
  console.error('Usage, on a terminal: node main.mjs <command>...');
  process.exit(2);
}

// There is no signal handler and no exit hook here: however this program ends, the jobs end too.
const jobs = commands.map((command) => new Job(command));

let chosen = await showDashboard(0);
while (chosen !== undefined) {
  const notice = await openInEditor(jobs[chosen].output);
  chosen = await showDashboard(chosen, notice);
}
await Promise.all(jobs.map((job) => job.stop()));

/** Resolves, once Ink has let go of the terminal, with the job to open, or `undefined` to quit. */
async function showDashboard(initialSelection, notice) {
  let toOpen;
  const onQuit = () => app.unmount();
  const onEdit = (index) => {
    toOpen = index;
    app.clear();
    app.unmount();
  };
  const app = render(createElement(Dashboard, { jobs, initialSelection, notice, onEdit, onQuit }));
  await app.waitUntilExit();
  return toOpen;
}
