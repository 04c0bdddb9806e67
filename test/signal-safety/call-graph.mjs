import { execFileSync } from 'node:child_process';

/** Stands for the unknown target of a call through a pointer. */
export const INDIRECT = 'a function pointer';

/**
 * The functions of a shared library, by address, each with what it calls or takes the address of.
 * Its imports are functions too, whose `imported` is true.
 */
export function readCallGraph(library) {
  const listing = execFileSync('objdump', ['-d', '--demangle', '--no-show-raw-insn', library], {
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const functions = new Map([[INDIRECT, { name: INDIRECT, imported: true, targets: [] }]]);
  let current;
  const lines = listing.split('\n');
  for (const [index, line] of lines.entries()) {
    const header = line.match(/^([0-9a-f]+) <(.*?)(@plt)?>:$/);
    if (header) {
      current = { name: header[2], imported: Boolean(header[3]), targets: [] };
      functions.set(Number.parseInt(header[1], 16), current);
    } else if (current && !current.imported && !isSwitch(lines, index)) {
      current.targets.push(...targetsOf(line));
    }
  }
  return functions;
}

// On x86-64, a jump through a table of 32-bit offsets, which stays within its function.
function isSwitch(lines, index) {
  const loadsOffset = (line) => /\tmovslq +\(%\w+,%\w+,4\)/.test(line);
  return /jmpq? +\*%/.test(lines[index]) && lines.slice(index - 3, index).some(loadsOffset);
}

function targetsOf(instruction) {
  if (/\t(notrack )?((call|jmp)q? +\*|bl?r\t)/.test(instruction)) return [INDIRECT];
  const [, address, offset = '0'] =
    instruction.match(/\b([0-9a-f]+) <.*?(?:\+0x([0-9a-f]+))?>$/) ?? [];
  return address ? [Number.parseInt(address, 16) - Number.parseInt(offset, 16)] : [];
}

/** For each import that `root` can reach, and each of its callers, the names on a way there. */
export function pathsToImports(functions, root) {
  const paths = [];
  const ways = new Map([[root, [root.name]]]);
  for (const [caller, way] of ways) {
    for (const target of new Set(caller.targets)) {
      const callee = functions.get(target);
      if (callee?.imported) paths.push([...way, callee.name]);
      else if (callee && !ways.has(callee)) ways.set(callee, [...way, callee.name]);
    }
  }
  return paths;
}
