import { ApplicationFailure } from '@temporalio/activity';
import type { Question } from '../../model/approval.ts';
import { describe } from '../../model/resource.ts';
import type { RunRequest } from '../../model/run.ts';
import { DECISION_ERRORS, type DecideArgs } from '../../workflows/contract.ts';
import { questionDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { discover, kindOf } from '../kubernetes/discovery.ts';
import { get } from '../kubernetes/read.ts';
import { connect } from './connect.ts';

/** Enough to tell a person at once. The UID on each write is what keeps a replacement safe. */
const MOST_CHECKED = 50;
const CHECK_MS = 5000;

export async function checkDecision(
  context: ActivityContext,
  request: RunRequest,
  args: DecideArgs,
): Promise<{ outdated?: string }> {
  const question = await context.archive.read(questionDoc(request.id, args.approvalId));
  if (!(await context.signer.verify(request.id, question, args.decision))) {
    throw ApplicationFailure.nonRetryable(
      "The decision does not carry the API's signature.",
      DECISION_ERRORS.forged,
    );
  }
  const tooSlow = new Promise<undefined>((done) =>
    setTimeout(() => done(undefined), CHECK_MS).unref(),
  );
  return {
    outdated: await Promise.race([
      whyOutdated(context, request, question).catch(() => undefined),
      tooSlow,
    ]),
  };
}

async function whyOutdated(
  context: ActivityContext,
  request: RunRequest,
  { targets }: Question,
): Promise<string | undefined> {
  const objects = targets
    .filter(({ system, apiVersion }) => system === 'kubernetes' && apiVersion)
    .slice(0, MOST_CHECKED);
  if (objects.length === 0) return undefined;
  const api = await connect(context, request.spec.cluster);
  const { kinds } = await discover(api);
  const states = await Promise.all(
    objects.map(async (target) => {
      const kind = kindOf(kinds, target);
      if (!kind) return 'unknown';
      const now = await get(api, { ...kind, name: target.name, namespace: target.namespace });
      if (now && now.uid !== target.uid) return 'replaced';
      return now && (!target.finalizer || now.finalizers.includes(target.finalizer))
        ? 'there'
        : 'settled';
    }),
  );
  const replaced = objects[states.indexOf('replaced')];
  if (replaced) return `${describe(replaced)} was replaced.`;
  return objects.length === targets.length && states.every((state) => state === 'settled')
    ? 'It is no longer needed.'
    : undefined;
}
