import { failed, type Check, type Finding } from '../../model/doctor.ts';
import { messageOf } from '../../model/errors.ts';

const TIMEOUT_MS = 45_000;

/** The checks of one subject, such as a cluster. None of them throws or hangs. */
export class Examination {
  readonly checks: Check[] = [];
  readonly #subject: string;

  constructor(subject: string) {
    this.#subject = subject;
  }

  note(check: string, finding: Finding): void {
    this.checks.push({ subject: this.#subject, check, ...finding });
  }

  /** An error is a failure with this `fix`. Returns whether checks that build on it can go on. */
  async check(check: string, fix: string, run: (signal: AbortSignal) => Promise<Finding>) {
    const timeout = new AbortController();
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      late.reject(new Error(`No answer came in ${TIMEOUT_MS / 1000}s.`));
    }, TIMEOUT_MS);
    const finding = await Promise.race([run(timeout.signal), late.promise]).catch(
      (error: unknown) => failed(messageOf(error).split('\n')[0] ?? '', fix),
    );
    clearTimeout(timer);
    timeout.abort();
    this.note(check, finding);
    return finding.status !== 'failed';
  }
}
