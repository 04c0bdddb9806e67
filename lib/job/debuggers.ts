// Tells a debugger's port from how its process was started. A connection would show in its log.
import { readFileSync } from '../runtime/index.js';
import { firstPortOf, processInfo } from '../snapshot/index.js';

// Where Node's inspector opens on SIGUSR1 too, with no flag to show for it.
const INSPECTOR_PORT = 9229;
const ANY_PORT = 0;
const INSPECT = /^--(?:inspect(?:[-_](?:brk|wait|port))?|debug[-_]port)$/;
const NAMES_PORT_ONLY = /port$/;
const DEVTOOLS = /^--remote-debugging-port=(\d+)$/;
const HAS_INSPECTOR = /(?:^|[\\/])(?:node|electron|deno|bun)[^\\/]*$/i;

export async function isDebuggerPort(pid: number, port: number): Promise<boolean> {
  if (port === INSPECTOR_PORT) return true;
  const { argv = [], executable = '' } = (await processInfo(pid).catch(() => undefined)) ?? {};
  const asked = argv.flatMap((word) => DEVTOOLS.exec(word)?.slice(1).map(Number) ?? []);
  // Any program inherits NODE_OPTIONS, and any may have a flag `--inspect` of its own.
  if (HAS_INSPECTOR.test(executable) || executable === process.execPath) {
    asked.push(...inspectorPorts([...nodeOptionsOf(pid), ...argv]));
  }
  // A debugger opens before any of the application's code runs.
  return asked.includes(port) || (asked.includes(ANY_PORT) && (await firstPortOf(pid)) === port);
}

/** None if these flags do not open the inspector. The last to name a port decides. */
function inspectorPorts(words: string[]): number[] {
  let isOpened = false;
  let port = INSPECTOR_PORT;
  for (const [index, word] of words.entries()) {
    const [flag = '', value] = word.split('=');
    if (!INSPECT.test(flag)) continue;
    const namesPortOnly = NAMES_PORT_ONLY.test(flag);
    const address = value ?? (namesPortOnly ? words[index + 1] : undefined);
    isOpened ||= !namesPortOnly;
    port = Number(/(?:^|:)(\d+)(?:\/|$)/.exec(address ?? '')?.[1] ?? port);
  }
  return isOpened ? [port] : [];
}

/** Only Linux shows them. */
function nodeOptionsOf(pid: number): string[] {
  if (process.platform !== 'linux') return [];
  try {
    const variables = readFileSync(`/proc/${pid}/environ`, 'latin1').split('\0');
    const options = variables.find((variable) => variable.startsWith('NODE_OPTIONS='));
    return options?.slice('NODE_OPTIONS='.length).replaceAll('"', '').split(' ') ?? [];
  } catch {
    // It has ended, or it hides.
    return [];
  }
}
