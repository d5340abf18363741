import type { ResourceState } from '../../tagged.ts';
import type { Arn } from '../arn.ts';
import type { AwsCall } from '../call.ts';
import { tagsFrom, type TagList } from '../replies.ts';
import type { RegionClients } from './clients.ts';

/** Reads one type by its id. `actions` holds what IAM must allow for that. */
export interface Reader {
  actions: string[];
  /** The error codes with which the service says that there is no such resource. */
  notFound: string[];
  /** Undefined if the ARN does not say enough to ask. */
  read(
    arn: Arn,
    clients: RegionClients,
    options: AwsCall['options'],
  ): Promise<ResourceState | undefined>;
}

export const GONE: ResourceState = { state: 'gone' };

/** The states in which AWS still describes something that has been deleted. */
const ENDED = /^(deleted|terminated|deregistered|inactive|cancelled|closed|rejected|expired)$/i;
const ENDING = /^(deleting|shutting-down|draining|deprovisioning)$/i;

/** For a description that has the service's own word for its state. */
export function byStatus(status: string | undefined, tags?: TagList): ResourceState {
  if (ENDED.test(status ?? '')) return { state: 'gone', detail: `Its state is ${status}.` };
  return { state: ENDING.test(status ?? '') ? 'deleting' : 'exists', tags: tags && tagsFrom(tags) };
}
