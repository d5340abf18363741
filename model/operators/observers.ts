// Kinds that name other objects without needing them.

/** Records of what once was or happened. They are not read at all. */
export const RECORD_TYPES = [
  '*Report.*',
  ...['*Backup', '*Restore', 'DataUpload', 'DataDownload'].map((kind) => `${kind}.velero.io`),
  'UpdateRequest.kyverno.io',
  'CiliumEndpoint.cilium.io',
  'CiliumIdentity.cilium.io',
  'IPAM*.crd.projectcalico.org',
  '*.whereabouts.cni.cncf.io',
  '*.status.gatekeeper.sh',
];

/** They lose nothing when their subject goes, but are named in the receipt, as they are left stale. */
export const OBSERVER_TYPES = [
  '*.monitoring.coreos.com',
  '*.operator.victoriametrics.com',
  '*Policy.kyverno.io',
  '*.constraints.gatekeeper.sh',
  'ReferenceGrant.gateway.networking.k8s.io',
  'AppProject.argoproj.io',
  '*.notification.toolkit.fluxcd.io',
];
