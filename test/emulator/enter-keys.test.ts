import { expect, test } from 'vitest';
import { typingEnterForLineEnds } from '../../lib/capture/enter-keys.js';

test('each line end is one Enter, wherever the writes are cut', () => {
  const text = 'a\nb\r\nc\r\r\n\n\né\r';
  for (let cut = 0; cut <= text.length; cut++) {
    const pieces = [text.slice(0, cut), text.slice(cut)].map((piece) => Buffer.from(piece));
    expect(String(Buffer.concat(pieces.map(typingEnterForLineEnds())))).toBe('a\rb\rc\r\r\r\ré\r');
  }
});
