import { hash } from 'node:crypto';
import type { TeardownStatus } from '../../model/pull-requests/comment.ts';
import { doc } from '../archive/archive.ts';

export const digestOf = (text: string) => hash('sha256', text).slice(0, 32);

const folderOf = (url: string) => `pull-requests/${digestOf(url.toLowerCase())}`;

/** The pull requests that a teardown's namespaces named, and the status last passed on to them. */
export const teardownPullRequestsDoc = (teardownId: string) =>
  doc<{ urls: string[]; reported?: TeardownStatus }>(
    'teardown-pull-requests',
    `runs/${teardownId}/pull-requests`,
  );

/** One document for each environment of the pull request, so that no teardown overwrites another's. */
export const statusesFolder = (url: string) => `${folderOf(url)}/environments`;

export const statusDoc = (url: string, name: string) =>
  doc<TeardownStatus>('pull-request-status', `${statusesFolder(url)}/${name}`);

/** `nonce` is stored before the comment is sent, and `id` once the host has answered. */
export const commentDoc = (url: string) =>
  doc<{ nonce: string; id?: number }>('pull-request-comment', `${folderOf(url)}/comment`);
