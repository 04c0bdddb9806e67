import { existsSync, readFileSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { killAfterTest, until, untilGone } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const SCRIPT = fileURLToPath(new URL('fixtures/server.cjs', import.meta.url));

export function needStorage(context, { cwd }) {
  const TMPFS = 0x01021994;
  const counted = existsSync('/proc/self/io') && statfsSync(cwd).type !== TMPFS;
  need(context, counted, 'writes to the scratch folder are not counted as storage');
}

/** The fixture in a directory of its own. The caller starts its `command` there. */
export function server(context, way) {
  const cwd = scratchDirectory(context);
  const read = (name) => existsSync(join(cwd, name)) && readFileSync(join(cwd, name), 'utf8');
  let pid;
  return {
    cwd,
    command: [process.execPath, [SCRIPT, way]],
    async ready() {
      const numbers = (await until(() => read('ready'), 'it is ready')).split(' ').map(Number);
      [pid] = numbers;
      killAfterTest(context, pid);
      return { pid, port: numbers[1] };
    },
    /** Once it is gone: what it wrote at the end of its shutdown, or false if it never got there. */
    async outcome() {
      await untilGone(pid);
      return read('done');
    },
  };
}
