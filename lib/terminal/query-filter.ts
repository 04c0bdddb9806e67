// Output is latin1 text here, so that a character is a byte.

const STRING_END = String.raw`(?:\x07|\x1b\\)`;
// Also what the emulator leaves unanswered: a real terminal's reply to that would come out of turn.
const UNWANTED_AFTER_ESCAPE = {
  attributesOrStatus: String.raw`\[[?>=]?[\d;]*[cnx]|Z`,
  modeOrState: String.raw`\[\??[\d;]*(?:\$[puw]|\*y)`,
  window: String.raw`\[(?:1[1345689]|2[01])(?:;\d*)?t`,
  version: String.raw`\[>\d*q`,
  graphics: String.raw`\[\?[\d;]*S|_G[^\x1b;]*a=q[^\x1b]*\x1b\\`,
  setting: String.raw`P[$+]q[^\x1b]*\x1b\\`,
  colourOrClipboard: String.raw`\](?:[45]|1\d|52);(?:[^\x07\x1b]*;)?\?(?:;[^\x07\x1b]*)?${STRING_END}`,
  // The emulator has no other ways to encode keys, so the terminal that shows it takes up none.
  keyboard: String.raw`\[[?<=>][\d;]*u|\[[?>][\d;]*m`,
  // It does nothing, but would join what follows a query.
  brokenOff: String.raw`(?:\[[0-?]*)?[ -/]*(?=\x1b)`,
};
const UNWANTED = new RegExp(`\\x1b(?:${Object.values(UNWANTED_AFTER_ESCAPE).join('|')})`, 'g');
const OPEN_SEQUENCE = String.raw`\x1b(?:(?:\[[0-?]*)?[ -/]*|[\]P_][^\x07\x1b]*\x1b?)`;
const OPEN_CHARACTER = String.raw`[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2}`;
const UNFINISHED = new RegExp(`(?:${OPEN_SEQUENCE}|${OPEN_CHARACTER})$`);
const LONGEST_HELD = 4096;

/** Takes out of a stream of output what would make a terminal reply. */
export class QueryFilter {
  /** The end of the output so far, if it is within a sequence or a character. */
  held = '';

  pass(output: string): string {
    const text = this.held + output;
    this.held = UNFINISHED.exec(text.slice(-LONGEST_HELD))?.[0] ?? '';
    // The escape stands for what is held, which breaks off any sequence before it.
    const whole = `${text.slice(0, text.length - this.held.length)}\x1b`;
    return whole.replace(UNWANTED, '').slice(0, -1);
  }
}
