import { randomBytes } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import { commentText } from '../../model/pull-requests/comment.ts';
import { parsePullRequest, type PullRequest } from '../../model/pull-requests/link.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { Comment } from './apis.ts';
import { createComment, editComment, listComments, readState, tokenUser } from './client.ts';
import { commentDoc, digestOf, statusDoc, statusesFolder } from './documents.ts';
import { HostError } from './request.ts';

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
  const comments = await listComments(pull, signal);
  const names = await archive.names(statusesFolder(url));
  const found = await Promise.all(names.map((name) => archive.find(statusDoc(url, name))));
  const statuses = found.filter((status) => status !== undefined);
  if (statuses.length === 0) return;

  // Two installations that share an account each keep a comment of their own.
  const marker = `<!-- unwind ${digestOf(config.publicUrl ?? '').slice(0, 8)} `;
  const bodyWith = (nonce: string) => `${marker}${nonce} -->\n${commentText(config, statuses)}`;
  const stored = await archive.find(commentDoc(url));
  const own =
    comments.find(({ id }) => id === stored?.id) ??
    (await findUnrecorded(comments, marker, stored, () => tokenUser(host, signal)));

  if (own) {
    const nonce = stored?.nonce ?? newNonce();
    if (own.id !== stored?.id) await archive.write(commentDoc(url), { nonce, id: own.id });
    try {
      if (own.body !== bodyWith(nonce)) await editComment(pull, own.id, bodyWith(nonce), signal);
      return;
    } catch (error) {
      // The token may now be another account's, which GitLab does not let edit the old comment.
      const forbidden = error instanceof HostError && error.status === 403 && !error.rateLimited;
      if (!forbidden || ((await tokenUser(host, signal)) ?? own.author) === own.author) throw error;
    }
  }
  // On GitHub, the path for comments also takes the number of an issue.
  if (host.provider === 'github') await readState(pull, signal);
  // A nonce that was never published is kept, in case an earlier attempt's comment arrives late.
  const nonce = stored && stored.id === undefined ? stored.nonce : newNonce();
  await archive.write(commentDoc(url), { nonce });
  const id = await createComment(pull, bodyWith(nonce), signal);
  await archive.write(commentDoc(url), { nonce, id });
}

const newNonce = () => randomBytes(12).toString('hex');

/**
 * Unwind's comment whose id was lost, with a reply or a worker. Anyone can copy the marker, so the
 * author decides. If the host does not say whose token it is, the nonce does: nobody knew it before
 * Unwind posted it, so the first comment to be written with it is Unwind's.
 */
async function findUnrecorded(
  comments: Comment[],
  marker: string,
  stored: { nonce: string; id?: number } | undefined,
  whoAmI: () => Promise<string | undefined>,
): Promise<Comment | undefined> {
  const marked = comments.filter(({ body }) => body.startsWith(marker));
  if (marked.length === 0) return undefined;
  const user = await whoAmI();
  if (user !== undefined) return marked.find(({ author }) => author === user);
  if (!stored || stored.id !== undefined) return undefined;
  return marked.find(({ body, edited }) => !edited && body.startsWith(marker + stored.nonce));
}
