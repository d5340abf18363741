// An account's inventory, in the form in which near matches are sought.
import type { CloudListing, ListedResource } from '../../../../model/cloud/near-matches.ts';
import { CLAIM_NAMESPACE_TAG, VOLUME_NAME_TAGS } from '../resources/volume.ts';
import { uidOf, type AwsInventory, type AwsItem, type AwsRuleContext } from './inventory.ts';
import { clustersNamed, ownerFrom, ownerTagsOf } from './tags.ts';

const REGION = String.raw`[a-z]{2,4}(?:-[a-z]+)+-\d+`;
/** Network load balancers have the region after `elb`, and the others have it before. */
const BALANCER_HOST = new RegExp(
  String.raw`\.(?:(${REGION})\.elb|elb\.(${REGION}))\.amazonaws\.com(?:\.cn)?$`,
);
/** A zone, alone or in an in-tree volume's handle or a node's provider id. */
const ZONE = new RegExp(`^(?:aws:///?)?(${REGION})[a-z0-9-]*(?:/|$)`);
const VOLUME_ID = /^vol-[0-9a-f]+$/;

function regionIn(text: string): string | undefined {
  const [, before, after] = BALANCER_HOST.exec(text) ?? ZONE.exec(text) ?? [];
  return before ?? after;
}

export function awsListing(
  inventory: AwsInventory,
  { account, clusterName }: AwsRuleContext,
  { accountId, region }: { accountId: string; region: string },
): CloudListing {
  const listed = (kind: string, item: AwsItem): ListedResource => {
    const names = clustersNamed(item.tags);
    const taggedFor = names.includes(clusterName) ? clusterName : names[0];
    const owner = ownerTagsOf(item.tags, taggedFor ?? '')?.owner;
    const resource = { system: 'aws' as const, kind, name: item.name, uid: uidOf(item), account };
    return { resource, taggedFor, madeFor: owner ? [owner] : [], addresses: [] };
  };
  const resources = [
    ...[...inventory.balancers, ...inventory.classicBalancers].map((balancer) => ({
      ...listed(balancer.kind, balancer),
      addresses: balancer.addresses,
      ownerUid: /^a([0-9a-f]{31})$/.exec(balancer.name)?.[1],
    })),
    ...inventory.targetGroups.map((group) => listed('TargetGroup', group)),
    ...inventory.securityGroups.map((group) => listed('SecurityGroup', group)),
    ...inventory.volumes.map((disk) => {
      const { [CLAIM_NAMESPACE_TAG]: namespace, 'kubernetes.io/created-for/pvc/name': name } =
        disk.tags;
      const claim = ownerFrom('PersistentVolumeClaim', `${namespace ?? ''}/${name ?? ''}`);
      const volumeName = VOLUME_NAME_TAGS.map((key) => disk.tags[key]).find(Boolean) ?? '';
      return {
        ...listed('Volume', disk),
        madeFor: claim ? [claim] : [],
        addresses: [disk.id],
        ownerUid: /^pvc-([0-9a-f-]{36})$/.exec(volumeName)?.[1]?.replaceAll('-', ''),
      };
    }),
  ];
  return {
    setting: 'cloud.clusterName',
    configured: clusterName,
    resources,
    place: {
      name: `the account ${account} (${accountId}, ${region})`,
      confirmed: !!inventory.cluster || resources.some((it) => it.taggedFor === clusterName),
      wouldList: (address) => BALANCER_HOST.test(address) || VOLUME_ID.test(address),
      isHere: (text) => regionIn(text) === region,
      elsewhere(text) {
        const named = regionIn(text);
        return named && named !== region ? `the region ${named}` : undefined;
      },
    },
  };
}
