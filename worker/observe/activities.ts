// Gives every activity's log lines the run's id, logs what it did, and counts it.
import type { Context } from '@temporalio/activity';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { receiptDoc } from '../../activities/archive/documents.ts';
import type { Dependencies } from '../../activities/dependencies.ts';
import { describe } from '../../model/resource.ts';
import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import type { ReconcileResult } from '../../workflows/activities.ts';
import { activityMetrics } from './metrics.ts';
import { idField, idIn, rememberedRun, rememberRun } from './run-ids.ts';

const LOOKUP_MS = 2000;
const NAMES_PER_LINE = 100;

export function observeActivities(dependencies: Dependencies): ActivityInterceptorsFactory {
  const { ended, running, seconds } = activityMetrics();
  return (context) => {
    const { activityType: activity, workflowExecution } = context.info;
    let id = rememberedRun(workflowExecution?.runId);
    return {
      outbound: { getLogAttributes: (fields, next) => next({ ...fields, ...idField(id) }) },
      inbound: {
        async execute(input, next) {
          id ??= idIn(input.args[0]) ?? (await lookUp(dependencies, context));
          if (id && workflowExecution) rememberRun(workflowExecution.runId, id);
          const stopTimer = seconds.startTimer({ activity });
          running.inc();
          try {
            const result = await next(input);
            ended.inc({ activity, outcome: 'done' });
            logStep(context, result);
            if (id && activity === 'writeReceipt') await logReceipt(dependencies, context, id);
            return result;
          } catch (error) {
            const outcome = context.cancellationSignal.aborted ? 'cancelled' : 'failed';
            ended.inc({ activity, outcome });
            throw error;
          } finally {
            running.dec();
            stopTimer();
          }
        },
      },
    };
  };
}

/** For an input that names no run, such as a watch's, on a worker that is new to the run. */
async function lookUp({ temporal }: Dependencies, { info: { workflowExecution } }: Context) {
  if (!workflowExecution) return undefined;
  const handle = temporal.workflow.getHandle(workflowExecution.workflowId, workflowExecution.runId);
  const execution = await temporal
    .withDeadline(Date.now() + LOOKUP_MS, () => handle.describe())
    .catch(() => undefined);
  return execution?.typedSearchAttributes.get(SEARCH_ATTRIBUTES.id);
}

function logStep({ log }: Context, result: unknown): void {
  const { notes = [], asked = [], ending, message } = (result ?? {}) as Partial<ReconcileResult>;
  if (!message || (notes.length === 0 && asked.length === 0 && !ending)) return;
  log.info(message, {
    notes: notes.map((note) => note.message),
    ...(asked.length > 0 && { asked: asked.map(({ id, kind }) => ({ id, kind })) }),
    ending,
  });
}

/** A step's notes name only the first few of a batch. These lines name everything. */
async function logReceipt({ archive }: Dependencies, { log }: Context, id: string): Promise<void> {
  const receipt = await archive.find(receiptDoc(id)).catch((err: unknown) => {
    log.warn('The receipt could not be read for the log', { err });
  });
  if (!receipt) return;
  const { name, state, requestedBy, deleted, forced } = receipt;
  const lists = {
    deleted: deleted.map(describe),
    forced: forced.map((one) => `${describe(one)}, approved by ${one.approvedBy}`),
  };
  for (const [field, names] of Object.entries(lists)) {
    for (let start = 0; start < names.length; start += NAMES_PER_LINE) {
      log.info(`The receipt lists these as ${field}`, {
        [field]: names.slice(start, start + NAMES_PER_LINE),
      });
    }
  }
  log.info('The teardown ended', { environment: name, state, requestedBy });
}
