import { API_SERVICE, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CRD } from '../kubernetes/kinds.ts';
import { field, type KubeObject } from '../kubernetes/object.ts';

const CONTROL_PLANE_GROUP =
  /(^|\.)(operator|config|machineconfiguration)\.openshift\.io$|^operator\.tigera\.io$/;

const CHECKS: [string, (object: KubeObject) => boolean][] = [
  ['a node', ({ type }) => type === 'Node' || type === 'CSINode.storage.k8s.io'],
  [
    "part of the cluster's own RBAC",
    ({ type, name, labels }) =>
      (type === CLUSTER_ROLE || type === CLUSTER_ROLE_BINDING) &&
      ('kubernetes.io/bootstrapping' in labels ||
        /^(system|eks|kubeadm):|^(cluster-admin|admin|edit|view)$/.test(name)),
  ],
  [
    'an API that the API server itself serves',
    (object) => object.type === API_SERVICE && !field(object, 'spec.service'),
  ],
  [
    "a control-plane operator's configuration",
    ({ type, name, group, namespace }) =>
      type === CRD
        ? CONTROL_PLANE_GROUP.test(name.slice(name.indexOf('.') + 1))
        : !namespace &&
          (CONTROL_PLANE_GROUP.test(group) || (name === 'cluster' && /operator/.test(group))),
  ],
  [
    'a default that the control plane relies on',
    ({ type, name, annotations }) =>
      (type === 'PriorityClass.scheduling.k8s.io' && name.startsWith('system-')) ||
      (type === 'ServiceCIDR.networking.k8s.io' && name === 'kubernetes') ||
      'apf.kubernetes.io/autoupdate-spec' in annotations,
  ],
];

/** What makes this object one that the cluster cannot do without, if anything. */
export function criticalAs(object: KubeObject): string | undefined {
  return CHECKS.find(([, applies]) => applies(object))?.[0];
}
