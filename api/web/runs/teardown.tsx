// The cards that only a teardown's page has.
import type { Plan, StepProgress } from '../../../model/plan.ts';
import type { Receipt } from '../../../model/receipt.ts';
import { hasEnded } from '../../../model/run-state.ts';
import type { Teardown } from '../../../model/run.ts';
import { useLive, type Live } from '../live.ts';
import { Listing, Trouble } from '../parts.tsx';
import { Order, PlanView } from './plan-view.tsx';
import { Decided, ReceiptCard } from './receipt.tsx';
import { Restores } from './restore.tsx';

const STEPS_MS = 15_000;

/** The server has no such document yet, or the run ended without one. */
const isAbsent = ({ status }: Live<unknown>) => status === 409 || status === 404;

export function TeardownCards({ run }: { run: Teardown }) {
  const path = `v1/teardowns/${run.id}`;
  const ended = hasEnded(run.state);
  const plan = useLive<Plan>(`${path}/plan`, { isFinal: () => true, version: String(ended) });
  const receipt = useLive<Receipt>(ended ? `${path}/receipt` : undefined, { isFinal: () => true });
  const mayHaveSteps = run.state !== 'refused' || run.progress.length > 0;
  // Steps can run to megabytes, so they are read when the run has advanced, and seldom otherwise.
  const steps = useLive<{ items: StepProgress }>(mayHaveSteps ? `${path}/steps` : undefined, {
    isFinal: () => ended,
    everyMs: STEPS_MS,
    version: JSON.stringify([run.state, run.message, run.progress]),
  });
  const progress = steps.data?.items;
  // A run can be stopped before its first step. Any other that has no steps has lost them.
  const tookNone = !mayHaveSteps || (isAbsent(steps) && !run.totals?.removed);

  return (
    <>
      {ended && (
        <>
          <Listing
            title="Why it was refused"
            tone="failed"
            items={receipt.data?.refusals ?? run.refusals}
          >
            {({ reason }) => reason}
          </Listing>
          <Restores of={run} />
          <ReceiptCard live={receipt} plan={plan.data} />
        </>
      )}
      <Decided approvals={run.approvals} />
      <section class="card">
        <h2>Plan</h2>
        {isAbsent(plan) ? (
          <p class="muted">{ended ? 'None was made.' : 'It is being made.'}</p>
        ) : (
          <Trouble live={plan} />
        )}
        {steps.error && !tookNone && <Trouble live={steps} />}
        {!ended && plan.data ? (
          <PlanView plan={plan.data} progress={progress} />
        ) : (
          (progress !== undefined || tookNone) && (
            <Order plan={plan.data} progress={progress} ended={ended} />
          )
        )}
      </section>
    </>
  );
}
