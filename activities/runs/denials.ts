// What people have denied for an environment, so that whoever is asked the same again is told.
import { createHash } from 'node:crypto';
import type { ApprovalStatus, Denial, Question } from '../../model/approval.ts';
import type { RunRequest } from '../../model/run.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { doc, type Archive } from '../archive/archive.ts';
import { questionDoc, requestDoc } from '../archive/documents.ts';

type Topic = Pick<Question, 'kind' | 'cause'>;
type Denied = Denial & Topic;

const DENIALS = 'denials';
const MOST_KEPT = 50;

const storedDoc = (name: string) => doc<Denied[]>('denials', `${DENIALS}/${name}`);

/** An environment's runs take turns, so the document has one writer at a time. */
function denialsDoc(request: RunRequest) {
  const digest = createHash('sha256').update(workflowIdOf(request)).digest('hex');
  return storedDoc(digest.slice(0, 32));
}

const isAbout = (topic: Topic) => (other: Topic) =>
  other.kind === topic.kind && other.cause === topic.cause;

/** Called as a run ends. The latest decision on a cause replaces any earlier denial of it. */
export async function recordDenials(
  whole: Archive,
  request: RunRequest,
  approvals: ApprovalStatus[],
): Promise<void> {
  if (!approvals.some(({ decision }) => decision)) return;
  const archive = whole.skippingDamaged();
  const before = (await archive.find(denialsDoc(request))) ?? [];
  let denials = before;
  for (const { id, decision } of approvals) {
    const question = decision && (await archive.find(questionDoc(request.id, id)));
    if (!decision || !question) continue;
    const { kind, cause } = question;
    const { by, at, reason } = decision;
    denials = denials.filter((denied) => !isAbout(question)(denied));
    if (decision.decision === 'deny')
      denials.push({ runId: request.id, kind, cause, by, at, reason });
  }
  if (denials.length > 0) await archive.write(denialsDoc(request), denials.slice(-MOST_KEPT));
  else if (before.length > 0) await archive.store.delete(denialsDoc(request).key);
}

export async function earlierDenial(
  archive: Archive,
  request: RunRequest,
  topic: Topic,
): Promise<Denial | undefined> {
  const denied = (await archive.skippingDamaged().find(denialsDoc(request)))?.find(isAbout(topic));
  return denied && { runId: denied.runId, by: denied.by, at: denied.at, reason: denied.reason };
}

/** An environment's denials go once retention has removed every run that they were made in. */
export async function removeDenialsOfRemovedRuns(whole: Archive): Promise<void> {
  const archive = whole.skippingDamaged();
  for (const stored of (await archive.names(DENIALS)).map(storedDoc)) {
    const denials = (await archive.find(stored)) ?? [];
    const runs = await Promise.all(
      denials.map(({ runId }) => archive.store.get(requestDoc(runId).key)),
    );
    if (denials.length > 0 && !runs.some(Boolean)) await archive.store.delete(stored.key);
  }
}
