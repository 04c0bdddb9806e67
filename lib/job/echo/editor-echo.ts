import { PlainText } from '../../output/index.js';
import { SEQUENCE, WholeSequences } from '../sequences.js';
import { Drawing, inked, isPrintable, type TypedLine } from './drawing.js';
import { TypedLines } from './typed-lines.js';
import type { SortedOutput } from './types.js';

const TOKENS = String.raw`${SEQUENCE}|[^\s\p{Cc}]+| +|[^]`;
// Most editors have bracketed paste on while they read. Node's clears below before it prompts.
const PASTE_MODE = '\x1b[?2004';
const CLEAR_BELOW = '\x1b[0J';
// A bare '> ' is as likely to be a quotation.
const PROMPT_END = /(?:[$#%]|\S>|^\.\.\.) $/;
const AFTER_PROMPT_SIGN = /(?<=[$#%>.]) \s*(\S)/g;
const LONGEST_PROMPT = 512;
// With these an editor hands the terminal on, after its last line end.
const FAREWELLS = ['\r', `${PASTE_MODE}l`, '\x1b[?1l', '\x1b>'];

interface Token {
  text: string;
  isEcho: boolean;
}

/**
 * Finds what a line editor draws of the lines that are typed. Nothing says whether a program that
 * reads single keys is an editor, so a drawing is looked for only behind a prompt, and its text is
 * held back until a line end confirms it. What turns out to be anything else is passed on unchanged.
 *
 * An editor switches the terminal's echo on for each command. Keys that are typed around that moment
 * may therefore be echoed by the terminal, by the editor or by both, whatever the mode was said to be.
 */
export class EditorEcho {
  readonly #pass: SortedOutput;
  readonly #sequences = new WholeSequences();
  readonly #pattern = new RegExp(TOKENS, 'gu');
  readonly #typed = new TypedLines();
  /** Lines that were typed with the terminal's echo off, and have not been seen. */
  readonly #unseen = new WeakSet<TypedLine>();
  /** Those of them that followed a line which an editor took, so that the terminal may echo them. */
  #strays: TypedLine[] = [];
  /** The explanations that `#held` still has. */
  #drawings: Drawing[] = [];
  #held: Token[] = [];
  /** The end of the output's last line, without its sequences. */
  #row = '';
  #isPasteOn = false;
  #wasRowCleared = false;
  #isLeaving = false;

  /** `before` is the end of the output so far. */
  constructor(before: string, pass: SortedOutput) {
    this.#pass = () => {};
    this.add(before, false);
    this.#sequences.flush();
    this.#pass = pass;
  }

  /** The terminal echoes these keys, but an editor that starts to read later draws them again. */
  expectAgain(keys: string): void {
    this.#typed.type(keys);
  }

  /** The program gets these keys one by one. Without `needsPrompt`, it may draw them anywhere. */
  expect(keys: string, needsPrompt: boolean): void {
    if (this.#drawings.length === 0) this.#typed.mayRestart();
    for (const line of this.#typed.type(keys)) this.#unseen.add(line);
    if (this.#isLeaving) this.#strays = this.#unseenLines;
    if (this.#drawings.length > 0) return;
    const isPrompted = this.#isAnnounced || this.#row.trim() !== '';
    if (isPrompted) this.#drawings = this.#atCursor(this.#typed.all);
    else if (!needsPrompt) this.#drawings = this.#atCursor(this.#unseenLines);
  }

  /** With `isEcho`, it is known to be echo, and may be an editor's all the same. */
  add(piece: string, isEcho: boolean): void {
    if (isEcho) this.#flushSequence();
    const text = this.#sequences.of(piece);
    const wholeLines = text.slice(0, this.#mayHoldEcho(text) ? 0 : text.lastIndexOf('\n') + 1);
    if (wholeLines !== '') this.#skip({ text: wholeLines, isEcho });
    for (const token of text.slice(wholeLines.length).match(this.#pattern) ?? []) {
      this.#take({ text: token, isEcho });
    }
  }

  /** What is held back is output, unless it is all of a line that is still being typed. */
  giveUp(): void {
    this.#flushSequence();
    if (this.#drawings.some((each) => each.hasBegun && each.isWhole && !each.line.isEntered)) {
      this.#passHeldAsEcho();
    } else if (this.#held.length > 0) this.#refute();
  }

  get #isAnnounced(): boolean {
    return this.#isPasteOn || this.#wasRowCleared;
  }

  get #unseenLines(): TypedLine[] {
    return this.#typed.all.filter((line) => this.#unseen.has(line));
  }

  // A line that no editor reads stays expected, and must not slow a flood down.
  #mayHoldEcho(text: string): boolean {
    if (this.#drawings.length > 0 || this.#strays.length > 0 || this.#isLeaving) return true;
    if (this.#typed.all.length === 0) return false;
    if (this.#isAnnounced || text.includes(`${PASTE_MODE}h`) || text.includes(CLEAR_BELOW))
      return true;
    const plain = this.#row + new PlainText().of(text);
    for (const [, initial = ''] of plain.matchAll(AFTER_PROMPT_SIGN)) {
      if (this.#typed.startingLike(initial).length > 0) return true;
    }
    return false;
  }

  #skip({ text, isEcho }: Token): void {
    const mode = text.lastIndexOf(PASTE_MODE);
    if (mode >= 0) this.#isPasteOn = text[mode + PASTE_MODE.length] === 'h';
    this.#beginRow();
    this.#pass(text, isEcho);
  }

  #flushSequence(): void {
    const text = this.#sequences.flush();
    if (text !== '') this.#take({ text, isEcho: false });
  }

  #take(token: Token): void {
    const { text } = token;
    if (text.startsWith(PASTE_MODE)) this.#isPasteOn = text.endsWith('h');
    this.#isLeaving &&= FAREWELLS.includes(text);
    if (this.#isLeaving) this.#pass(text, true);
    else if (!this.#follow(this.#drawings, token)) {
      this.#refute();
      if (!this.#follow(this.#drawingsFrom(text), token)) this.#print(token);
    }
  }

  /** False if the token is part of none of these drawings. */
  #follow(drawings: Drawing[], token: Token): boolean {
    const isDone = ({ isWhole, line }: Drawing): boolean => isWhole && line.isEntered;
    const done = token.text === '\n' ? drawings.find(isDone) : undefined;
    const left = done ? [done] : drawings.filter((drawing) => drawing.goesOnWith(token.text));
    if (left.length === 0) return false;
    this.#drawings = left;
    this.#held.push(token);
    if (done) this.#confirm(done.line, token.isEcho || done.prompt === '');
    return true;
  }

  #drawingsFrom(word: string): Drawing[] {
    const row = this.#row;
    if (!isPrintable(word)) return [];
    const isPrompted = this.#isAnnounced ? !/\w/.test(row.slice(-1)) : PROMPT_END.test(row);
    if (isPrompted) return this.#atCursor(this.#typed.startingLike(word));
    return row === '' && inked(word) !== '' ? this.#atCursor(this.#strays) : [];
  }

  #atCursor(lines: readonly TypedLine[]): Drawing[] {
    const prompt = inked(this.#row);
    return lines.flatMap((line) => line.starts.map((start) => new Drawing(prompt, line, start)));
  }

  /** If it may have been the terminal's echo, the editor's is still to come. */
  #confirm(line: TypedLine, mayBeTerminals: boolean): void {
    this.#unseen.delete(line);
    if (!mayBeTerminals) this.#typed.forgetThrough(line);
    this.#strays = this.#unseenLines;
    this.#drawings = [];
    this.#passHeldAsEcho();
    this.#beginRow();
    this.#isLeaving = true;
  }

  #passHeldAsEcho(): void {
    for (const { text } of this.#held.splice(0)) this.#pass(text, true);
  }

  #refute(): void {
    this.#drawings = [];
    for (const token of this.#held.splice(0)) this.#print(token);
  }

  #print({ text, isEcho }: Token): void {
    if (text === '\n') this.#beginRow();
    else if (text === CLEAR_BELOW) this.#wasRowCleared = true;
    else if (isPrintable(text)) this.#row = (this.#row + text).slice(-LONGEST_PROMPT);
    this.#pass(text, isEcho);
  }

  #beginRow(): void {
    this.#row = '';
    this.#wasRowCleared = false;
  }
}
