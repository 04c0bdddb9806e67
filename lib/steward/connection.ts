import type { Socket } from 'node:net';
import { addon, type Line } from '../binding/index.js';
import { afterPoll, clearTimeout, net, setTimeout } from '../runtime/index.js';
import { encodeFrame, type Frame, FrameDecoder, Kind, LINK_VERSION } from './frames.js';
import { type Place, withAddress } from './place.js';

/** A steward that says nothing for this long is suspended, or is a stranger. */
const PATIENCE = 5000;

export interface ConnectionListener {
  /** The first is the steward's welcome. */
  frame(frame: Frame): void;
  /** It may have closed, or may yet welcome us. */
  unreachable(isClosed: boolean): void;
}

/** What makes a host attached. Nothing is passed on from one that has not shown the steward's key. */
export class Connection {
  readonly #socket: Socket;
  readonly #decoder = new FrameDecoder();
  readonly #place: Place;
  readonly #listener: ConnectionListener;
  readonly #patience: NodeJS.Timeout;
  #isBelieved = false;

  constructor(place: Place, listener: ConnectionListener) {
    this.#place = place;
    this.#listener = listener;
    const onread = { buffer: () => this.#decoder.room(), callback: this.#onBytes };
    this.#socket = withAddress(place, (path) => net().connect({ path, onread }));
    this.#socket.on('error', () => {}).on('close', () => this.#onClose());
    this.#socket.write(encodeFrame(Kind.hello, [LINK_VERSION, 1], place.hostsKey));
    // If the event loop was busy, the welcome may be waiting behind this timer.
    const giveUp = (): void =>
      void (this.#isBelieved || this.#socket.destroyed || listener.unreachable(false));
    this.#patience = setTimeout(() => afterPoll(giveUp), PATIENCE);
  }

  send(kind: number, numbers?: number[], body?: Uint8Array | string): void {
    if (this.#isBelieved) this.#socket.write(encodeFrame(kind, numbers, body));
  }

  hold(held: boolean): void {
    if (held) this.#socket.ref();
    else this.#socket.unref();
  }

  /** The listener hears no more. */
  close(): void {
    clearTimeout(this.#patience);
    this.#socket.removeAllListeners('close').destroy();
  }

  readonly #onBytes = (count: number): boolean => {
    this.#decoder.filled(count);
    for (let frame = this.#next(); frame; frame = this.#next()) this.#listener.frame(frame);
    return true;
  };

  #next(): Frame | undefined {
    if (this.#socket.destroyed) return undefined;
    try {
      const frame = this.#decoder.next();
      if (!frame || this.#isBelieved) return frame;
      const { kind, numbers, body } = frame;
      this.#isBelieved =
        kind === Kind.welcome &&
        numbers[0] === LINK_VERSION &&
        String(body) === this.#place.stewardsKey;
      clearTimeout(this.#patience);
      if (this.#isBelieved) return frame;
    } catch {
      // Whoever that is, the files are believed instead.
    }
    this.#socket.destroy();
    return undefined;
  }

  #onClose(): void {
    clearTimeout(this.#patience);
    this.#listener.unreachable(true);
  }
}

/** A second connection, for what must be known or done when the call returns. */
export class Questions {
  #line: Line | undefined;

  constructor(place: Place) {
    try {
      this.#line = withAddress(place, (address) => addon().openLine(address, PATIENCE));
    } catch {
      // With no short way to its socket, it cannot be asked.
    }
    const key = this.#exchange(encodeFrame(Kind.hello, [LINK_VERSION, 0], place.hostsKey));
    if (key !== place.stewardsKey) this.close();
  }

  get isOpen(): boolean {
    return this.#line !== undefined;
  }

  /** Undefined if the steward cannot be asked. */
  ask<Reply = object>(kind: number, ...numbers: number[]): Reply | undefined {
    const reply = this.#exchange(encodeFrame(kind, numbers));
    if (reply === undefined) this.close();
    return reply === undefined ? undefined : (JSON.parse(reply) as Reply);
  }

  close(): void {
    if (this.#line) addon().closeLine(this.#line);
    this.#line = undefined;
  }

  #exchange(frame: Buffer): string | undefined {
    return this.#line && addon().askOverLine(this.#line, frame);
  }
}
