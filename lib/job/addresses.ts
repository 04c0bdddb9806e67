import { SEQUENCE, WholeSequences } from './sequences.js';

const LONGEST_ADDRESS = 2048;
// So many of the first ports are kept, and so many of the newest.
const MOST_PORTS = 256;
// A path also ends at typographic punctuation, arrows and the sides of a box.
const ADDRESS =
  /\b(?:https?|(?<debugger>(?:Debugger|DevTools) listening on )ws):\/\/(?:[\w.~%:-]{1,256}@)?(?:\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?(?:[/?#][^\s\p{Cc}"'<>`|\u2010-\u206f\u2190-\u303f\uff00-\uff20]*)?/giu;
// Whatever follows one of these is no part of the same address.
const SEPARATOR = /[\s\p{Cc}"'<>`|]/u;
const BANNER_AT_END = /(?:Debugger|DevTools) (?:listening (?:on )?)?$/;
const LONGEST_BANNER = 'Debugger listening on '.length;
const BRACKETS = { ')': '(', ']': '[', '}': '{' } as Record<string, string>;

/** The addresses on this machine that a stream of output has named. */
export class Addresses {
  /** The ports that Node's inspector, or a browser's, has announced. */
  readonly debuggerPorts = new Set<number>();
  readonly #sequences = new WholeSequences();
  readonly #sequence = new RegExp(SEQUENCE, 'g');
  readonly #first = new Map<number, string>();
  readonly #newest = new Map<number, string>();
  #ownNames: Set<string> | undefined;
  /** The last word, which may be half printed, with what a banner has in front of it. */
  #rest = '';

  /** The first http or https address for each port, in the order of their printing. */
  get urls(): [port: number, url: string][] {
    return [...this.#first, ...this.#newest];
  }

  add(piece: string): void {
    const text = this.#rest + this.#sequences.of(piece).replace(this.#sequence, asText);
    const lastWord = startOfLastWord(text);
    const finished = text.slice(0, lastWord);
    const banner = BANNER_AT_END.exec(finished.slice(-LONGEST_BANNER))?.[0] ?? '';
    this.#rest = banner + text.slice(lastWord);
    if (!finished.includes('://')) return;
    for (const found of finished.matchAll(ADDRESS)) {
      const after = finished.slice(found.index + found[0].length);
      // Cut off for its length, or with something else for a port, as in a template.
      if (after === '' || /^:\S/.test(after)) continue;
      const lead = found.groups?.debugger ?? '';
      this.#note(withoutPunctuation(found[0].slice(lead.length)), lead !== '');
    }
  }

  #note(url: string, isDebugger: boolean): void {
    if (url.length > LONGEST_ADDRESS || !URL.canParse(url)) return;
    const { protocol, hostname, port: spelt } = new URL(url);
    const port = Number(spelt || (protocol === 'https:' ? 443 : 80));
    if (isDebugger) this.debuggerPorts.add(port);
    if (isDebugger || this.#first.has(port) || this.#newest.has(port)) return;
    if (!this.#isThisMachine(hostname.replace(/\.$/, ''))) return;
    // A copy, since a slice keeps all of its source alive.
    const copy = Buffer.from(url).toString();
    (this.#first.size < MOST_PORTS ? this.#first : this.#newest).set(port, copy);
    const [oldest = 0] = this.#newest.keys();
    if (this.#newest.size > MOST_PORTS) this.#newest.delete(oldest);
  }

  /** `host` is as `URL` spells it. No name is looked up. */
  #isThisMachine(host: string): boolean {
    if (/^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(host)) return true;
    if (/^\[::ffff:7f[\da-f]{2}:/.test(host)) return true;
    this.#ownNames ??= ownNames();
    return this.#ownNames.has(host);
  }
}

/** A link's target is named too. A move of the cursor parts words, and a colour does not. */
function asText(sequence: string): string {
  if (sequence.startsWith('\x1b]8;')) {
    const target = sequence.slice(sequence.indexOf(';', '\x1b]8;'.length) + 1);
    return ` ${target.replace(/\p{Cc}\\?$/u, '')} `;
  }
  return /^.\[[\d;]*[A-Hdf]$/.test(sequence) ? ' ' : '';
}

function startOfLastWord(text: string): number {
  const earliest = Math.max(0, text.length - LONGEST_ADDRESS);
  let start = text.length;
  while (start > earliest && !SEPARATOR.test(text.charAt(start - 1))) start--;
  return start;
}

/** A bracket that the address has not opened ends it, and a sentence's punctuation is no part of it. */
function withoutPunctuation(address: string): string {
  const open: string[] = [];
  let end = 0;
  for (; end < address.length; end++) {
    const character = address.charAt(end);
    if ('([{'.includes(character)) open.push(character);
    else if (character in BRACKETS && open.pop() !== BRACKETS[character]) break;
  }
  while ('.,;:!?*'.includes(address.charAt(end - 1))) end--;
  return address.slice(0, end);
}

function ownNames(): Set<string> {
  const { hostname, networkInterfaces } = require('node:os') as typeof import('node:os');
  const names = new Set<string>();
  try {
    const name = hostname().toLowerCase();
    const [short = name] = name.split('.');
    for (const each of [name, short, `${short}.local`]) names.add(each);
    for (const { address } of Object.values(networkInterfaces()).flatMap((all) => all ?? [])) {
      names.add(address.includes(':') ? new URL(`http://[${address}]`).hostname : address);
    }
  } catch {
    // A sandbox may refuse to tell. The loopback names need neither call.
  }
  return names;
}
