// Compares the cluster's live objects with the account, to catch a wrong name, owner id or region.
import type { CloudScope } from '../../model/cloud/findings.ts';
import { CLOUD_USER_TYPES, findNearMatches, toCloudUser } from '../../model/cloud/near-matches.ts';
import { findWrongPlace, withNoBalancerFound } from '../../model/cloud/wrong-place.ts';
import { Catalogue } from '../../model/controllers/finalizers.ts';
import { ok, unchecked, warning, type Finding } from '../../model/doctor.ts';
import { EXPOSURE_TYPES, toExposure } from '../../model/kubernetes/exposures.ts';
import { toVolume } from '../../model/kubernetes/volumes.ts';
import { count, listOf } from '../../model/text.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { withProviderId } from '../kubernetes/nodes.ts';
import { Reader } from '../kubernetes/reader.ts';
import type { Cloud } from '../providers/cloud.ts';

const MOST_NAMED = 5;

export async function examineNearMatches(
  api: KubeApi,
  cloud: Cloud,
  signal: AbortSignal,
): Promise<Finding> {
  const reader = await Reader.open(api);
  const { inventory } = reader;
  const kinds = inventory.kinds.filter(({ type }) => CLOUD_USER_TYPES.includes(type));
  const complete = await reader.read(kinds, false, () => ({ full: true }));
  // Providers read by id only what would go. No finding is acted on.
  const scope: CloudScope = {
    namespaces: 'all',
    wholeCluster: false,
    exposures: inventory.ofType(...EXPOSURE_TYPES).map((object) => toExposure(object, 'goes')),
    volumes: inventory.ofType('PersistentVolume').flatMap((it) => toVolume(it, true) ?? []),
    remembered: [],
  };
  const { listings, findings } = await cloud.observe(scope, signal);
  const catalogue = new Catalogue();
  const users = inventory.all.map((object) => toCloudUser(object, catalogue));
  const search = { users, inScope: () => true, namespaces: [], findings: [] };
  const matches = listings.flatMap((listing) => findNearMatches(listing, search));
  const listing = listings.find(({ place }) => place);
  if (listing) {
    const unfound = withNoBalancerFound(listing, { ...search, findings }, matches);
    const nodeKind = inventory.kinds.find(({ type }) => type === 'Node');
    const nodes = await withProviderId(
      api,
      (nodeKind && (await reader.list(nodeKind, false))) ?? [],
    );
    const volumes = inventory.ofType('PersistentVolume');
    matches.push(...findWrongPlace(listing, unfound, { nodes, volumes, findings }));
  }
  if (matches.length > 0) {
    const named = matches.slice(0, MOST_NAMED).map(({ message }) => message);
    const more = matches.length - named.length;
    return warning(
      [...named, ...(more > 0 ? [`${count(more, 'other resource')} also disagree.`] : [])].join(
        ' ',
      ),
      `Check ${listOf([...new Set(matches.map(({ setting }) => setting))])} in the config.`,
    );
  }
  if (!complete) {
    return unchecked(
      `${listOf(inventory.gaps.map(({ what }) => what))} could not be listed.`,
      'Mend the failed checks of this cluster, and run this again.',
    );
  }
  return ok(
    `Nothing in ${count(users.length, 'object')} suggests a wrong name, owner id or region.`,
  );
}
