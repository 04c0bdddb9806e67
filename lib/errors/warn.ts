const given = new Set<string>();

/** Emits a process warning, once for each code. */
export function warnOnce(code: `PROCGUARD_${string}`, message: string): void {
  if (given.has(code)) return;
  given.add(code);
  process.emitWarning(message, { type: 'ProcguardWarning', code });
}
