import { randomBytes } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import { commentText } from '../../model/pull-requests/comment.ts';
import { parsePullRequest, type PullRequest } from '../../model/pull-requests/link.ts';
import type { ActivityContext } from '../dependencies.ts';
import { createComment, editComment, listComments, readState, tokenUser } from './client.ts';
import { commentDoc, digestOf, statusDoc, statusesFolder } from './documents.ts';
import { hasAnswered, HostError, NOT_SERVED } from './request.ts';

const LONGEST_PAUSE_MS = 3_600_000;
/** The pull request is not there, or the host rejects the text. */
const FINAL_STATUSES = [404, 410, 422];

type Context = Pick<ActivityContext, 'archive' | 'config' | 'signal'>;

/** One attempt to make the comment say what the archive says now. Only one runs for a pull request. */
export async function updateComment(context: Context, url: string): Promise<void> {
  // Checked again: the config may have changed, and anyone who can write to Temporal can pass a URL.
  const pull = parsePullRequest(url, context.config.pullRequests ?? []);
  if ('problem' in pull || !pull.host.comment) return;
  try {
    await write({ ...context, archive: context.archive.skippingDamaged() }, pull);
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    const { message, status = 0, retryAfterMs } = error;
    throw ApplicationFailure.create({
      message: `The comment on ${pull.url} was not updated: ${message}`,
      nonRetryable: FINAL_STATUSES.includes(status),
      nextRetryDelay: retryAfterMs && Math.ceil(Math.min(retryAfterMs, LONGEST_PAUSE_MS)),
    });
  }
}

async function write({ archive, config, signal }: Context, pull: PullRequest): Promise<void> {
  const { url, host } = pull;
  const names = await archive.names(statusesFolder(url));
  const found = await Promise.all(names.map((name) => archive.find(statusDoc(url, name))));
  const statuses = found.filter((status) => status !== undefined);
  if (statuses.length === 0) return;

  // Two installations that share an account each keep a comment of their own.
  const marker = `<!-- unwind ${digestOf(config.publicUrl ?? '').slice(0, 8)} `;
  const bodyWith = (nonce: string) => `${marker}${nonce} -->\n${commentText(config, statuses)}`;
  const stored = await archive.find(commentDoc(url));
  // A known id is not looked for in the list, which can lag behind a new comment.
  const own = stored?.id ?? (await findUnrecorded(pull, marker, stored?.nonce, signal));
  if (own !== undefined) {
    const nonce = stored?.nonce ?? newNonce();
    if (own !== stored?.id) await archive.write(commentDoc(url), { nonce, id: own });
    if (await editIfStillOwn(pull, own, bodyWith(nonce), signal)) return;
  }
  // On GitHub, the path for comments also takes the number of an issue.
  if (host.provider === 'github') await readState(pull, signal);
  // A nonce that was never published is kept, in case an earlier attempt's comment arrives late.
  const nonce = stored && own === undefined ? stored.nonce : newNonce();
  await archive.write(commentDoc(url), { nonce });
  const id = await createComment(pull, bodyWith(nonce), signal);
  await archive.write(commentDoc(url), { nonce, id });
}

const newNonce = () => randomBytes(12).toString('hex');

/** False if someone has deleted it, or if the token is now another account's and may not edit it. */
async function editIfStillOwn(pull: PullRequest, id: number, body: string, signal: AbortSignal) {
  try {
    await editComment(pull, id, body, signal);
    return true;
  } catch (error) {
    if (hasAnswered(error, 404, 410)) return false;
    const user = hasAnswered(error, 403) && (await tokenUser(pull.host, signal));
    const author = user && (await listComments(pull, signal)).find((one) => one.id === id)?.author;
    if (author && author !== user) return false;
    throw error;
  }
}

/**
 * The id of Unwind's comment, if that was lost with a reply or a worker. Anyone can copy the marker,
 * so the author decides. If the host does not say whose token it is, the nonce does: nobody knew it
 * before Unwind posted it, so the first comment to be written with it is Unwind's.
 */
async function findUnrecorded(
  pull: PullRequest,
  marker: string,
  sentNonce: string | undefined,
  signal: AbortSignal,
): Promise<number | undefined> {
  const comments = await listComments(pull, signal).catch((error: unknown) => {
    if (sentNonce === undefined && hasAnswered(error, ...NOT_SERVED)) return [];
    throw error;
  });
  const marked = comments.filter(({ body }) => body.startsWith(marker));
  if (marked.length === 0) return undefined;
  const user = await tokenUser(pull.host, signal);
  return marked.find(({ author, body, edited }) =>
    user === undefined
      ? sentNonce !== undefined && !edited && body.startsWith(marker + sentNonce)
      : author === user,
  )?.id;
}
