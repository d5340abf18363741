import { createLogUpdate } from 'log-update';
import type { Run } from '../../api/client.ts';
import { formatDuration } from '../../model/duration.ts';
import { indent, prose } from '../draw/parts.ts';
import { drawProgress } from '../draw/run.ts';
import { paint } from '../output.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 120;

/** Lines that stay and, on a terminal, a live summary beneath them. */
export class Screen {
  readonly #stream: NodeJS.WriteStream;
  readonly #live: ReturnType<typeof createLogUpdate> | undefined;
  readonly #timer: NodeJS.Timeout | undefined;
  #run: Run | undefined;
  /** Lines that came while a question was on the screen. */
  #held: string[] | undefined;
  #closed = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    if (!stream.isTTY || process.env.TERM === 'dumb' || process.env.CI) return;
    this.#live = createLogUpdate(stream, { showCursor: true });
    this.#timer = setInterval(() => this.#draw(), FRAME_MS).unref();
  }

  write(lines: readonly string[]): void {
    if (this.#closed || lines.length === 0) return;
    if (this.#held) return void (this.#held = this.#held.concat(lines));
    this.#live?.clear();
    this.#stream.write(`${lines.join('\n')}\n`);
    this.#draw();
  }

  update(run: Run): void {
    this.#run = run;
  }

  /** Keeps the screen still while `work` talks to the user. */
  async whileQuiet<T>(work: () => Promise<T>): Promise<T> {
    this.#live?.clear();
    this.#held = [];
    try {
      return await work();
    } finally {
      const held = this.#held;
      this.#held = undefined;
      this.write(held);
    }
  }

  close(): void {
    clearInterval(this.#timer);
    if (!this.#closed) this.#live?.clear();
    this.#closed = true;
  }

  #draw(): void {
    if (!this.#live || !this.#run || this.#held) return;
    const { message, progress, requestedAt } = this.#run;
    const frame = SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length);
    const elapsed = formatDuration(Date.now() - Date.parse(requestedAt));
    const [first, ...rest] = prose(`${message} (${elapsed})`);
    const summary = [
      ...drawProgress(progress),
      `${paint('cyan', frame)} ${first}`,
      ...indent(rest),
    ];
    this.#live(['', ...indent(summary)].join('\n'));
  }
}
