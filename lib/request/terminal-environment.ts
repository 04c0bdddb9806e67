// They describe the terminal that the host runs in, and would mislead a program in another.
const OF_HOSTS_TERMINAL = /^(TERM|TMUX|TMUX_PANE|STY|WINDOW|WINDOWID|TERMCAP|COLUMNS|LINES)=/;

/** `pairs` were made of `given`. A TERM that the caller chose stays, and otherwise it is `term`. */
export function forNewTerminal(
  pairs: string[],
  given: NodeJS.ProcessEnv | undefined,
  term: string,
): string[] {
  const isHosts = !given || given === process.env;
  const kept = isHosts ? pairs.filter((pair) => !OF_HOSTS_TERMINAL.test(pair)) : pairs;
  return kept.some((pair) => pair.startsWith('TERM=')) ? kept : [...kept, `TERM=${term}`];
}
