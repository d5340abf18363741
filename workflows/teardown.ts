import { patched } from '@temporalio/workflow';
import type { Ending } from '../model/execution/receipt.ts';
import type { NextStep, NextSteps } from '../model/execution/step-names.ts';
import type { TeardownRequest } from '../model/run.ts';
import type { ReconcileInput, ReconcileResult } from './activities.ts';
import { hookStep, step } from './runtime/proxies.ts';
import { RunLifecycle } from './runtime/run.ts';
import type { Carried } from './runtime/status.ts';

const [PLANNING, DELETING] = [0, 1];

/** Removes an environment: plan, named steps and their approvals, a final check, and a receipt. */
export async function teardown(request: TeardownRequest, carried?: Carried): Promise<Ending> {
  const run = new RunLifecycle(request, carried);
  const position = run.carried;
  // False for an execution that a 0.1.0 worker began, even if a newer worker's plan names a step.
  const hasNamedSteps = patched('named-steps');

  // Record what the environment is, and refuse it if need be. Nothing is changed yet.
  // This repeats after a failure, while the cluster does not answer, or while a generator is awaited.
  while (!run.ending && position.stage === PLANNING) {
    const plan = await run.attempt(step('Take inventory and plan').planTeardown(run.input));
    await run.wait(plan);
    if (!plan.wait) position.stage = DELETING;
    position.next = plan.next;
    await run.continueAsNewIfLong();
  }

  // Each step's result names the next, until verifyGone finds nothing left or nothing can move.
  while (!run.ending) {
    const next = hasNamedSteps ? position.next : undefined;
    // A hook can take hours, during which the last step's message would mislead.
    if (next?.announcement) run.say(next.announcement);
    const result = await run.attempt(callStep(next, run.input));
    // For controllers, for a retry, or for a person to decide. A decision ends any wait at once.
    const released = await run.wait(result);
    // A step that failed names none, and is tried again.
    position.next = chooseNext(result, released, run.input) ?? next;
    await run.continueAsNewIfLong();
  }

  // However it ended, undo what was temporary, and record what was deleted and what was kept.
  return run.finish('writeReceipt');
}

/** In their usual order. Each lists afresh, extends the snapshot, and writes only what its name says. */
function callStep(
  next: NextStep | undefined,
  input: ReconcileInput<TeardownRequest>,
): Promise<ReconcileResult> {
  // A teardown that 0.1.0 planned has no named steps. One activity makes all of its writes.
  if (!next) return step('List again, and delete what is ready').advanceTeardown(input);

  const activities = step(next.summary);
  switch (next.name) {
    // A dead webhook, or a pod on a dead node, would make every later step fail or hang.
    case 'removeBlockers':
      return activities.removeBlockers(input);
    // Argo CD and Flux would put back whatever is deleted.
    case 'stopGitOps':
      return activities.stopGitOps(input);
    // These go while their controllers are still running to finalize them.
    case 'deleteFinalizedObjects':
      return activities.deleteFinalizedObjects(input);
    // Load balancers, disks and DNS records that no controller has removed.
    case 'deleteCloudResources':
      return activities.deleteCloudResources(input);
    // With approval, a controller that is scaled to zero runs until it has finalized what it holds.
    case 'startControllers':
      return activities.startControllers(input);
    // Only the finalizers that a person has approved, and only after their cloud resources.
    case 'forceFinalizers':
      return activities.forceFinalizers(input);
    case 'deleteNamespaces':
      return activities.deleteNamespaces(input);
    // Whatever no namespace takes with it, such as cluster roles, volumes and CRDs.
    case 'deleteObjects':
      return activities.deleteObjects(input);
    case 'deleteCluster':
      return activities.deleteCluster(input);
    // One attempt at one hook, wherever in this order it belongs.
    case 'runHook':
      return hookStep(next.summary).runHook(input);
    // The only step that can end a teardown as completed.
    case 'verifyGone':
      return activities.verifyGone(input);
  }
}

function chooseNext(
  { next, ifStillThere, ifApproved }: Partial<NextSteps>,
  released: boolean,
  { approvals }: ReconcileInput,
): NextStep | undefined {
  const approved = approvals.find(({ id, state }) => state === 'approved' && ifApproved?.[id]);
  if (approved) return ifApproved?.[approved.id];
  return released ? next : (ifStillThere ?? next);
}
