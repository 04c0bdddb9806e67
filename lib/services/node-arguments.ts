// With one of these, the first plain argument is not a script that is being run.
const RUNS_NO_SCRIPT =
  /^(-[ceip]|-pe|--(eval|print|check|interactive|test|run|build-snapshot))(=|$)/;

// An option that is missing here makes its value read as the script, which then matches nothing.
const TAKES_VALUE =
  /^(-[rC]|--(require|import|(experimental-)?loader|conditions|env-file(-if-exists)?|title|watch-path|disable-warning|inspect-port|redirect-warnings|unhandled-rejections|dns-result-order))$/;

/** Where the script is in the argv of a `node` process. */
export function scriptIndex(argv: readonly string[]): number | undefined {
  for (let index = 1; index < argv.length; index++) {
    const word = argv[index] as string;
    if (word === '--') return index + 1 < argv.length ? index + 1 : undefined;
    if (word === '-' || RUNS_NO_SCRIPT.test(word)) return undefined;
    if (!word.startsWith('-')) return index;
    if (TAKES_VALUE.test(word)) index++;
  }
  return undefined;
}
