// The settings with which people tell a tool never to delete an object.
import type { FieldMatch } from './field-paths.ts';

export interface KeepSetting {
  /** As a person would write it. */
  setting: string;
  when: FieldMatch;
}

const inMetadata = (key: string, value: string): KeepSetting => ({
  setting: `${key}: ${value}`,
  when: { [`metadata:^${key}$`]: new RegExp(`(^|,)\\s*${value}\\s*($|,)`, 'i') },
});
const switchedOn = (path: string): KeepSetting => ({
  setting: `${path}: true`,
  when: { [path]: 'true' },
});

export const HELM_KEEP = inMetadata('helm.sh/resource-policy', 'keep');
export const RESOURCE_SET_KEEP = inMetadata('fluxcd.controlplane.io/prune', 'disabled');

/** On the object itself. Argo CD's are read apart, because its Application can set a default. */
export const KEEP_SETTINGS: KeepSetting[] = [
  HELM_KEEP,
  inMetadata('kustomize.toolkit.fluxcd.io/prune', 'disabled'),
  inMetadata('kustomize.toolkit.fluxcd.io/reconcile', 'disabled'),
  inMetadata('kustomize.toolkit.fluxcd.io/ssa', 'Ignore'),
  RESOURCE_SET_KEEP,
  inMetadata('kapp.k14s.io/delete-strategy', 'orphan'),
  inMetadata('cli-utils.sigs.k8s.io/on-remove', 'keep'),
  inMetadata('client.lifecycle.config.k8s.io/deletion', 'detach'),
  inMetadata('loft.sh/non-deletable', 'true'),
];

/** The provider or a webhook would refuse, and the object would stay Terminating for good. */
export const DELETION_PROTECTIONS: KeepSetting[] = [
  'spec.deletionProtection',
  'spec.deletionProtectionEnabled',
  'spec.forProvider.deletionProtection',
  'spec.forProvider.deletionProtectionEnabled',
  'spec.settings.deletionProtectionEnabled',
  'spec.preventDeletion',
].map(switchedOn);

/** On a Flux Kustomization or an Argo CD ApplicationSet. Each covers all that it deployed. */
export const MANAGER_KEEP_SETTINGS: KeepSetting[] = [
  { setting: 'spec.deletionPolicy: Orphan', when: { 'spec.deletionPolicy': 'Orphan' } },
  {
    setting: 'spec.prune: false',
    when: { 'spec.prune': 'false', 'spec.deletionPolicy': /^(MirrorPrune)?$/ },
  },
  switchedOn('spec.syncPolicy.preserveResourcesOnDeletion'),
];

/** The annotations that can change whether an object is kept, or what its deletion takes along. */
export const KEEP_ANNOTATIONS =
  /^unwind|^meta\.helm\.sh|polic(y|ies)$|sync-options$|fluxcd\.(controlplane\.)?io\/|delet|on-remove$|\/managed$/i;
