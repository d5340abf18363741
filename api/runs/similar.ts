import type { Config } from '../../model/config/config.ts';
import type { NotFound } from '../../model/plan.ts';
import type { Spec } from '../../model/spec.ts';
import type { Principal } from '../principal.ts';
import { hasScope } from '../scope.ts';
import { canonicalCluster } from './access.ts';

const MOST_SUGGESTED = 3;

/** A plan or receipt for this reader, which suggests only namespaces that they may view. */
export function withVisibleSuggestions<T extends { spec: Spec; notFound?: NotFound }>(
  config: Config,
  principal: Principal,
  document: T,
): T {
  const { notFound, spec } = document;
  if (!notFound?.similar) return document;
  const cluster = canonicalCluster(config, spec.cluster);
  const similar = notFound.similar
    .filter((name) => hasScope(principal, 'viewer', { cluster, namespaces: [name] }))
    .slice(0, MOST_SUGGESTED);
  return { ...document, notFound: { ...notFound, similar: similar[0] ? similar : undefined } };
}
