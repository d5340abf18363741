// The ids by which a cluster's controllers tell their resources from other clusters'.
import type { ControllerIdentity } from '../../../../model/cloud/findings.ts';
import { contentHash, negPrefix } from './names.ts';
import { keyOf, type Part } from './parts.ts';

export const INGRESS_UID = { configMap: 'ingress-uid', keys: ['uid', 'provider-uid'] };

export interface ClusterIds {
  kubeSystemUid: string;
  /** The hash of that UID, which newer names carry. */
  hash: string;
  /** Absent if no controller has ever run. */
  ingressUid?: string;
  /** What cloud-provider-gcp and the firewall for Ingresses use in its place. */
  providerUid?: string;
  serviceUids: string[];
}

export function clusterIdsOf({ uid, values, serviceUids }: ControllerIdentity): ClusterIds {
  const ingressUid = values.uid?.split('--').at(-1) || undefined;
  const providerUid = values['provider-uid'] || ingressUid;
  return { kubeSystemUid: uid, hash: contentHash(uid), ingressUid, providerUid, serviceUids };
}

const DEFAULT_BACKEND = 'kube-system/default-http-backend';

/** Whether the controllers make one of it for all of the cluster's load balancers. */
export function isShared({ name, described }: Part, ids: ClusterIds): boolean {
  const { hash, ingressUid, providerUid } = ids;
  const after = (prefix: string) => (name.startsWith(prefix) ? name.slice(prefix.length) : '?');
  if (/^(-fw(-ipv6)?)?$/.test(after(`k8s2-${hash}-l4-shared-hc`))) return !described.service;
  if (keyOf(described.service ?? {}) === DEFAULT_BACKEND) return carriesId(name, ids);
  return [ingressUid, providerUid].some(
    (uid) =>
      uid &&
      ([`k8s-ig--${uid}`, `k8s-fw-l7--${uid}`].includes(name) ||
        /^(node(-hc|-http-hc)?|internal-(tcp|udp)-nmv1-[0-9a-f]{16})$/.test(after(`k8s-${uid}-`))),
  );
}

/** Whether the name holds one of the cluster's ids, in the place where a controller puts it. */
export function carriesId(name: string, { hash, ingressUid, providerUid }: ClusterIds): boolean {
  return (
    /^k8s2-(?:\w{2,3}-)?(\w{8})-/.exec(name)?.[1] === hash ||
    (!!ingressUid && name.startsWith(negPrefix(ingressUid))) ||
    [ingressUid, providerUid].some(
      (uid) =>
        uid &&
        name.startsWith('k8s-') &&
        (name.includes(`--${uid.slice(0, 8)}`) || name.startsWith(`k8s-${uid}-`)),
    )
  );
}

/** The same, for any cluster at all. */
export function carriesAnyId(name: string): boolean {
  return /^k8s[12]-|^k8s-[0-9a-f]{16}-|^k8s-.*--[0-9a-f]{8}/.test(name);
}
