import type { UnboundClaim, Volume } from '../cloud/findings.ts';
import { STORAGE_CLASS } from '../kubernetes/kinds.ts';
import { field, textAt, type KubeObject } from '../kubernetes/object.ts';
import type { Resource } from '../resource.ts';
import type { Environment } from './environment.ts';
import type { Kept } from './keeping.ts';

const CLAIM = 'PersistentVolumeClaim';

/** The environment's claims that have no volume, and those of `planned` that went without one. */
export function unboundClaims(
  env: Environment,
  kept: Kept,
  volumes: Volume[],
  planned: Iterable<Resource>,
): UnboundClaim[] {
  const bound = new Set(volumes.map(({ claim }) => `${claim?.namespace}/${claim?.name}`));
  const live = env.inventory
    .ofType(CLAIM)
    .filter((claim) => env.has(claim) && isUnboundClaim(claim))
    .map((claim): UnboundClaim => ({
      ...identityOf(claim),
      decision: kept.has(claim) ? 'stays' : 'goes',
      state: textAt(claim, 'spec.volumeName') ? 'lost' : 'pending',
      storageClass: storageClassOf(claim, env),
    }));
  const gone = [...planned]
    .filter(({ kind, uid }) => kind === CLAIM && !env.inventory.get(uid))
    .filter(({ namespace, name }) => !bound.has(`${namespace}/${name}`))
    .map((claim): UnboundClaim => ({ ...identityOf(claim), decision: 'goes', state: 'gone' }));
  return [...live, ...gone];
}

function isUnboundClaim(object: KubeObject): boolean {
  return object.type === CLAIM && textAt(object, 'status.phase') !== 'Bound';
}

const identityOf = ({ namespace = '', name, uid }: Resource) => ({ namespace, name, uid });

function storageClassOf(claim: KubeObject, { inventory }: Environment) {
  const name =
    claim.annotations['volume.beta.kubernetes.io/storage-class'] ??
    textAt(claim, 'spec.storageClassName');
  if (!name) return undefined;
  const found = inventory.find(STORAGE_CLASS, undefined, name);
  if (!found?.body) return { name };
  return {
    name,
    reclaimPolicy: textAt(found, 'reclaimPolicy') ?? 'Delete',
    parameters: field<Record<string, string>>(found, 'parameters') ?? {},
  };
}
