// Turns an emulator's state back into output.
import type { IBuffer, IBufferCell, Terminal } from '@xterm/headless';

/** What xterm.js knows, and its public interface does not tell. */
interface Core {
  buffer: { scrollTop: number; scrollBottom: number };
  coreService: { isCursorHidden: boolean };
  coreMouseService: { activeEncoding: string };
  _inputHandler: { _curAttrData: IBufferCell };
}

const STYLES = [
  ['isBold', 1],
  ['isDim', 2],
  ['isItalic', 3],
  ['isUnderline', 4],
  ['isBlink', 5],
  ['isInverse', 7],
  ['isInvisible', 8],
  ['isStrikethrough', 9],
] as const;
const PLAIN = '\x1b[0m';

/**
 * Output that gives this state to a terminal of the same size, whose modes are the defaults. A
 * `notice` covers the last row, or the first if the cursor is on the last.
 */
export function draw(terminal: Terminal, notice?: string): string {
  const { normal, active } = terminal.buffer;
  const core = Reflect.get(terminal, '_core') as Core;
  const { scrollTop, scrollBottom } = core.buffer;
  const hasRegion = scrollTop > 0 || scrollBottom < terminal.rows - 1;
  const origin = terminal.modes.originMode ? scrollTop : 0;
  const noticeRow = active.cursorY < terminal.rows - 1 ? terminal.rows - 1 : 0;
  return [
    drawRows(normal, terminal),
    active.type === 'alternate'
      ? `${moveTo(normal.cursorY, normal.cursorX)}\x1b[?1049h${drawRows(active, terminal)}`
      : '',
    notice ? `${moveTo(noticeRow, 0)}\x1b[2K\x1b[7m${notice.slice(0, terminal.cols)}${PLAIN}` : '',
    hasRegion ? `\x1b[${scrollTop + 1};${scrollBottom + 1}r` : '',
    setModes(terminal, core),
    moveTo(active.cursorY - origin, active.cursorX),
    styleOf(core._inputHandler._curAttrData),
  ].join('');
}

function drawRows(buffer: IBuffer, { rows, cols }: Terminal): string {
  let output = '';
  for (let row = 0; row < rows; row++) {
    const line = buffer.getLine(buffer.baseY + row);
    let [text, style, gap] = ['', PLAIN, ''];
    for (let column = 0; column < cols; column++) {
      const cell = line?.getCell(column);
      if (!cell || cell.getWidth() === 0) continue;
      const wanted = styleOf(cell);
      gap += (wanted === style ? '' : wanted) + (cell.getChars() || ' ');
      style = wanted;
      if (cell.getChars() !== '' || style !== PLAIN) [text, gap] = [text + gap, ''];
    }
    output += `${moveTo(row, 0)}\x1b[2K${text}${PLAIN}`;
  }
  return output;
}

function styleOf(cell: IBufferCell): string {
  const codes = [
    0,
    ...STYLES.flatMap(([has, code]) => (cell[has]() ? code : [])),
    ...(cell.isFgDefault() ? [] : colour(30, cell.getFgColor(), cell.isFgRGB())),
    ...(cell.isBgDefault() ? [] : colour(40, cell.getBgColor(), cell.isBgRGB())),
  ];
  return `\x1b[${codes.join(';')}m`;
}

function colour(base: number, value: number, isRgb: boolean): number[] {
  if (isRgb) return [base + 8, 2, value >> 16, (value >> 8) & 255, value & 255];
  if (value < 8) return [base + value];
  return value < 16 ? [base + 60 + value - 8] : [base + 8, 5, value];
}

function setModes({ modes }: Terminal, core: Core): string {
  const wanted = {
    '[?1h': modes.applicationCursorKeysMode,
    '[?6h': modes.originMode,
    '[?7l': !modes.wraparoundMode,
    '[?9h': modes.mouseTrackingMode === 'x10',
    '[?25l': core.coreService.isCursorHidden,
    '[?45h': modes.reverseWraparoundMode,
    '[?1000h': modes.mouseTrackingMode === 'vt200',
    '[?1002h': modes.mouseTrackingMode === 'drag',
    '[?1003h': modes.mouseTrackingMode === 'any',
    '[?1004h': modes.sendFocusMode,
    '[?1006h': core.coreMouseService.activeEncoding === 'SGR',
    '[?2004h': modes.bracketedPasteMode,
    '[4h': modes.insertMode,
    '=': modes.applicationKeypadMode,
  };
  return Object.entries(wanted)
    .map(([sequence, isWanted]) => (isWanted ? `\x1b${sequence}` : ''))
    .join('');
}

function moveTo(row: number, column: number): string {
  return `\x1b[${row + 1};${column + 1}H`;
}
