import type { ApiKind } from '../../model/kubernetes/kinds.ts';

export type Collection = Pick<ApiKind, 'apiVersion' | 'plural'> & { namespace?: string };
export type Address = Collection & { name: string };

export const NAMESPACES: ApiKind = {
  type: 'Namespace',
  kind: 'Namespace',
  group: '',
  apiVersion: 'v1',
  plural: 'namespaces',
  namespaced: false,
};

export const VOLUMES: ApiKind = {
  ...NAMESPACES,
  type: 'PersistentVolume',
  kind: 'PersistentVolume',
  plural: 'persistentvolumes',
};

const metadataAs = (kind: string) =>
  `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;
export const METADATA = metadataAs('PartialObjectMetadata');
export const METADATA_LIST = metadataAs('PartialObjectMetadataList');

export function collectionPath({ apiVersion, plural, namespace }: Collection): string {
  const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  return `${base}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
}

export function objectPath(address: Address): string {
  return `${collectionPath(address)}/${encodeURIComponent(address.name)}`;
}
