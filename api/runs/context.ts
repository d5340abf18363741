import { randomBytes } from 'node:crypto';
import type { Client } from '@temporalio/client';
import type { Archive } from '../../activities/archive/archive.ts';
import { DamagedDocument } from '../../activities/archive/damage.ts';
import { requestDoc } from '../../activities/archive/documents.ts';
import { requestInTemporal } from '../../activities/archive/requests.ts';
import type { Signer } from '../../activities/archive/signer.ts';
import type { Config } from '../../model/config/config.ts';
import type { TemporalSettings } from '../../model/config/temporal.ts';
import { kindOfId, makeId, type IdKind } from '../../model/ids.ts';
import type { RunRequest } from '../../model/run.ts';
import { shorten } from '../../model/text.ts';
import { Problem } from '../problem.ts';

/** What the routes work with. */
export interface ApiContext {
  config: Config;
  archive: Archive;
  signer: Signer;
  /** Its queries are rejected by a closed workflow, which would otherwise claim to be running. */
  temporal: Client;
  settings: TemporalSettings;
}

export type RunKind = RunRequest['kind'];
export type RequestOf<K extends RunKind> = Extract<RunRequest, { kind: K }>;

export function newId(kind: IdKind): string {
  return makeId(kind, Date.now(), randomBytes(4).toString('hex'));
}

export function newRequest<K extends RunKind>(kind: K, requestedBy: string) {
  return { kind, id: newId(kind), requestedBy, requestedAt: new Date().toISOString() };
}

/** Throws a 404 unless the id is that of a run of one of these kinds. */
export async function findRequest<K extends RunKind>(
  context: ApiContext,
  id: string,
  ...kinds: [K, ...K[]]
): Promise<RequestOf<K>> {
  const wanted = kinds.some((kind) => kind === kindOfId(id));
  const request = wanted ? await requestById(context, id) : undefined;
  if (!request) throw noSuchRun(kinds[0], id);
  return request as RequestOf<K>;
}

/** The archive's copy or else Temporal's. Throws DamagedDocument if the only copy is damaged. */
async function requestById(context: ApiContext, id: string): Promise<RunRequest | undefined> {
  const inTemporal = () =>
    within(context, CALL_TIMEOUT_MS, () => requestInTemporal(context.temporal, id));
  try {
    return (await context.archive.find(requestDoc(id))) ?? (await inTemporal());
  } catch (error) {
    const request = error instanceof DamagedDocument && (await inTemporal());
    if (request) return request;
    throw error;
  }
}

export function noSuchRun(kind: RunKind, id: string): Problem {
  return new Problem(404, `There is no ${kind} ${shorten(id, 60)}.`);
}

/** Bounds the calls to Temporal that `work` makes. */
export function within<T>(
  { temporal }: ApiContext,
  ms: number,
  work: () => Promise<T>,
): Promise<T> {
  return temporal.withDeadline(Date.now() + ms, work);
}

export const CALL_TIMEOUT_MS = 15_000;
