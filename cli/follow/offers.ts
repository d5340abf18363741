import type { Run, UnwindClient } from '../../api/client.ts';
import type { DecisionBody } from '../../api/schemas.ts';
import type { Approval } from '../../model/approval.ts';
import { messageOf } from '../../model/errors.ts';
import { drawApproval } from '../draw/approval.ts';
import { pendingOf } from '../draw/run.ts';
import { paint } from '../output.ts';
import { ask, hasTerminal } from '../prompt.ts';
import type { Session } from '../session-types.ts';
import type { Screen } from './screen.ts';

/** Shows each approval once and, where the user may decide it, asks while the run is followed. */
export class Offers {
  readonly #session: Session;
  readonly #screen: Screen;
  readonly #shown = new Map<string, AbortController>();
  #queue: Promise<void> = Promise.resolve();

  constructor(session: Session, screen: Screen) {
    this.#session = session;
    this.#screen = screen;
  }

  update(run: Run): void {
    for (const { id, state } of run.approvals) {
      if (state !== 'pending') this.#shown.get(id)?.abort();
    }
    for (const approval of pendingOf(run).filter(({ id }) => !this.#shown.has(id))) {
      const settled = new AbortController();
      this.#shown.set(approval.id, settled);
      const show = () =>
        this.#screen.write([...drawApproval(run.id, approval, this.#session.flags), '']);
      if (!hasTerminal()) show();
      // One at a time, so that a question is always about the approval right above it.
      else this.#queue = this.#queue.then(() => this.#offer(run, approval, show, settled.signal));
    }
  }

  /** Withdraws any open question. */
  close(): Promise<void> {
    for (const settled of this.#shown.values()) settled.abort();
    return this.#queue;
  }

  async #offer(run: Run, approval: Approval, show: () => void, settled: AbortSignal) {
    const { api } = this.#session;
    if (settled.aborted) return;
    show();
    if (!(await mayApprove(api, run).catch(() => false))) return;
    while (!settled.aborted) {
      const answer = await this.#screen.whileQuiet(() => askForDecision(settled));
      if (!answer) return;
      try {
        await api.decide(run.id, approval.id, answer);
        return;
      } catch (error) {
        this.#screen.write([paint('red', messageOf(error))]);
      }
    }
  }
}

async function mayApprove(api: UnwindClient, { requestedBy }: Run): Promise<boolean> {
  const { name, roles, allowSelfApproval } = await api.me();
  return roles.includes('approver') && (allowSelfApproval || name !== requestedBy);
}

/** Only the whole word counts, so that a `y` typed ahead for another question forces nothing. */
async function askForDecision(signal: AbortSignal): Promise<DecisionBody | undefined> {
  for (;;) {
    const word = await ask('Type approve, deny, or later to leave it open: ', signal);
    const decision = word?.toLowerCase();
    if (decision === undefined || decision === 'later') return undefined;
    if (decision !== 'approve' && decision !== 'deny') continue;
    let reason: string | undefined = '';
    while (reason === '') reason = await ask('Reason, for the receipt: ', signal);
    return reason === undefined ? undefined : { decision, reason };
  }
}
