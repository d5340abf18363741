// The environments that exist now, and when each will expire.
import { z } from 'zod';
import type { Config } from './config/config.ts';
import { named, type ExpiryCandidate } from './sweep/candidate.ts';
import { evaluateExpiry, protectionOf, rulesFor } from './sweep/evaluate.ts';
import { expiryOf } from './sweep/expiry.ts';
import { EnvironmentName } from './sweep/sweep.ts';

export const Environment = EnvironmentName.extend({
  createdAt: z.string().optional(),
  deleting: z.boolean().describe('Its deletion has begun'),
  teardownId: z.string().optional().describe('The running teardown that covers it'),
  protection: z.string().optional().describe('Why a teardown of it would be refused'),
  swept: z.boolean().describe('Whether sweeps look at it. If not, its expiry deletes nothing'),
  expiresAt: z.string().optional(),
  explanation: z.string().optional().describe('What set `expiresAt`, or why there is none'),
  problem: z.string().optional().describe('Why a sweep cannot tell whether it has expired'),
  pullRequest: z.string().optional().describe('The URL of the pull request that it follows'),
});
export type Environment = z.infer<typeof Environment>;

export const Environments = z.object({
  items: z.array(Environment).describe('By cluster, then by name'),
  unreachable: z
    .array(z.object({ name: z.string(), message: z.string() }))
    .describe('The clusters and accounts that could not be listed'),
  nextSweepAt: z.string().optional().describe('Absent if no sweep is scheduled'),
});
export type Environments = z.infer<typeof Environments>;

export type EnvironmentSource = { cluster: string } | { account: string };
export type EnvironmentsRequest = { id: string; source: EnvironmentSource };

export function isSwept({ janitor }: Config, source: EnvironmentSource): boolean {
  return 'cluster' in source
    ? (janitor?.clusters.includes(source.cluster) ?? false)
    : (janitor?.accounts.includes(source.account) ?? false);
}

/** Its expiry comes from the test that a sweep applies, so that the two cannot disagree. */
export function toEnvironment(
  candidate: ExpiryCandidate,
  config: Config,
  swept: boolean,
): Environment {
  const { createdAt, deleting, pullRequest } = candidate;
  const protection = protectionOf(candidate, config);
  const environment = {
    ...named(candidate),
    createdAt,
    deleting,
    protection,
    swept,
    pullRequest: pullRequest?.url,
    problem: pullRequest?.state === 'unknown' ? pullRequest.reason : undefined,
  };
  if (protection) return environment;
  const evaluated = evaluateExpiry(candidate, config);
  if ('candidate' in evaluated) {
    const { expiresAt, explanation } = evaluated.candidate;
    return { ...environment, expiresAt, explanation };
  }
  if (evaluated.decision === 'skipped') return { ...environment, problem: evaluated.reason };
  const follows =
    pullRequest?.state === 'open' &&
    expiryOf(candidate, rulesFor(candidate, config)).type === 'none';
  const explanation = follows ? 'It expires when its pull request closes.' : undefined;
  return { ...environment, explanation };
}
