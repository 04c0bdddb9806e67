import { resolve } from 'node:path';
import {
  checkBoolean,
  checkFunction,
  checkObject,
  checkOneOf,
  checkString,
  invalidValue,
} from '../errors/index.js';
import { copyStrings, type Ledger } from '../ledger/index.js';
import type { ServiceKind, ServicesOptions, SweepOptions } from './types.js';

/** What `defineServices` was told, checked. */
export interface Application {
  /** The absolute path of the executable or script. */
  path: string;
  isScript: boolean;
  kinds: Map<string, ServiceKind>;
  ledger: Ledger | undefined;
  pidFiles: string[];
}

export function applicationFrom(options: ServicesOptions): Application {
  checkObject('options', options);
  const { executable, script } = options as { executable?: unknown; script?: unknown };
  if ((executable === undefined) === (script === undefined)) {
    throw invalidValue('options', "must have exactly one of 'executable' and 'script'", options);
  }
  const isScript = script !== undefined;
  const path = isScript ? script : executable;
  checkString(isScript ? 'options.script' : 'options.executable', path);
  const { kinds, ledger, pidFiles = [] } = options;
  checkObject('options.kinds', kinds);
  if (Object.keys(kinds).length === 0) throw invalidValue('options.kinds', 'is empty', kinds);
  if (ledger !== undefined) checkFunction('options.ledger.list', ledger?.list);
  return {
    path: resolve(path),
    isScript,
    kinds: new Map(Object.entries(kinds).map(([name, kind]) => [name, copyKind(name, kind)])),
    ledger,
    pidFiles: copyStrings('options.pidFiles', pidFiles).map((file) => resolve(file)),
  };
}

function copyKind(name: string, kind: ServiceKind): ServiceKind {
  const argument = `options.kinds.${name}`;
  checkObject(argument, kind);
  const { args, restartable = false } = kind;
  checkBoolean(`${argument}.restartable`, restartable);
  return {
    args: typeof args === 'function' ? args : copyStrings(`${argument}.args`, args),
    restartable,
  };
}

export function kindsNamed({ kinds }: Application, wanted: SweepOptions['kinds'] = 'all') {
  const names = [...kinds.keys()];
  if (!Array.isArray(wanted)) {
    checkOneOf('options.kinds', wanted, ['all', 'restartable']);
    return new Set(names.filter((name) => wanted === 'all' || kinds.get(name)?.restartable));
  }
  for (const [index, name] of wanted.entries()) checkOneOf(`options.kinds[${index}]`, name, names);
  return new Set<string>(wanted);
}

export function kindOf({ kinds }: Application, args: readonly string[]): string | undefined {
  return [...kinds].find(([, kind]) => accepts(kind.args, args))?.[0];
}

export function accepts(rule: ServiceKind['args'], args: readonly string[]): boolean {
  if (typeof rule !== 'function') {
    return rule.length === args.length && rule.every((word, index) => word === args[index]);
  }
  try {
    // Only `true` will do: the promise of an async rule would be truthy for every process.
    return rule([...args]) === true;
  } catch {
    return false;
  }
}
