// Runs a provider's resource types for one cluster. It is the same for every provider.
import type { CloudFinding, CloudScope } from '../../model/cloud/findings.ts';
import type { CloudListing } from '../../model/cloud/near-matches.ts';
import type { CloudSettings } from '../../model/config/clusters.ts';
import { describe, type Resource } from '../../model/resource.ts';
import type {
  CloudResources,
  ProviderSession,
  ResourceType,
  WriteOutcome,
} from './resource-type.ts';

/** One cluster's share of one account. */
export interface ClusterResources {
  resources: CloudResources<unknown>;
  connection: unknown;
  settings: CloudSettings;
}

export interface ObservedResources {
  findings: CloudFinding[];
  listing?: CloudListing;
  notChecked: string[];
  /** Asks for one resource by its id. Undefined when this account cannot tell. */
  exists(resource: Resource): Promise<boolean | undefined>;
  remove(finding: CloudFinding, signal: AbortSignal): Promise<WriteOutcome>;
}

export async function observeResources(
  cluster: ClusterResources,
  scope: CloudScope,
  signal: AbortSignal,
): Promise<ObservedResources> {
  const { resources, settings } = cluster;
  const { session, inventory, findings } = await listAndDecide(cluster, scope, signal);
  const typeOf = ({ kind }: Resource) =>
    resources.types.find(({ kinds }) =>
      kinds.some((it) => (typeof it === 'string' ? it === kind : it.test(kind))),
    );
  return {
    findings,
    listing: resources.nearMatches?.(inventory, session),
    notChecked: resources.notChecked?.(inventory, session) ?? [],
    exists: async (resource) =>
      resource.account === settings.account
        ? typeOf(resource)?.exists(resource, session)
        : undefined,
    async remove(finding, writeSignal) {
      const type = typeOf(finding.resource);
      if (!type?.remove)
        throw new Error(`No resource type can delete ${describe(finding.resource)}`);
      const writing = await resources.withSignal(session, writeSignal);
      const waiting = await resources.obstacle?.(finding, writing);
      if (waiting) return { waiting };
      const remembered = [...scope.remembered, ...findings];
      const listAgain = () => listAndDecide(cluster, { ...scope, remembered }, writeSignal);
      return type.remove(finding, { ...writing, inventory, listAgain });
    },
  };
}

async function listAndDecide(
  { resources, connection, settings }: ClusterResources,
  scope: CloudScope,
  signal: AbortSignal,
) {
  const session = await resources.open(connection, settings, scope, signal);
  const parts = await Promise.all(resources.types.map(async (type) => type.list?.(session)));
  const inventory: object = Object.assign({}, ...parts);
  const replaced = resources.replacement?.(session);
  if (replaced) return { session, inventory, findings: [replaced] };
  const decided = applyRules(resources.types, inventory, session.context);
  return { session, inventory, findings: (await resources.review?.(decided, session)) ?? decided };
}

/** Runs each type's ownership rule in turn. It is pure. */
export function applyRules<Session extends ProviderSession, Inventory>(
  types: ResourceType<Session, Inventory>[],
  inventory: Inventory,
  context: Session['context'],
): CloudFinding[] {
  return types.reduce<CloudFinding[]>((earlier, type) => {
    const all = [...earlier, ...(type.decide?.(inventory, context, earlier) ?? [])];
    return type.revise?.(inventory, context, all) ?? all;
  }, []);
}
