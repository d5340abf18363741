// The things outside Kubernetes that objects stand for: how each is named, and when it is deleted.
import type { FieldMatch, FieldPath } from './field-paths.ts';

export interface ExternalResource {
  types: string[];
  when?: FieldMatch;
  /** What a message calls it. */
  noun: string;
  /** Objects of one family can name the same thing. Without it, only those of one kind can. */
  family?: string;
  /** Each value names one thing. */
  id: FieldPath[];
  /** Two things with one id are different if one of these is set on both, and differs. */
  scope?: FieldPath[];
  /** The id counts only within a namespace that holds the server which its spec names. */
  mayBeLocal?: boolean;
  /** With any of these, deleting the object leaves the thing. */
  keptWhen?: FieldMatch[];
  /** How a person lets the object go without the thing. */
  toKeep?: string;
}

const CROSSPLANE_ORPHANS: FieldMatch[] = [
  { 'spec.managementPolicies': /^(?!.*(Delete|\*)).+/ },
  // An explicit Delete among the management policies outweighs Orphan.
  { 'spec.deletionPolicy': 'Orphan', 'spec.managementPolicies': /^(?!.*Delete)/ },
];
const under = (parent: string, ...names: string[]) => names.map((name) => `${parent}.${name}`);
const remoteSecret = { noun: 'remote secret', family: 'external-secrets' };

const crossplane = {
  types: ['*'],
  when: { 'annotation:crossplane.io/external-name': /./ },
  noun: 'cloud resource',
  id: ['annotation:crossplane.io/external-name'],
  scope: [
    ...under('spec.forProvider', 'region', 'location', 'project', 'resourceGroupName'),
    'spec.forProvider.namespace',
    ...under('status.atProvider', 'id', 'arn'),
  ],
  mayBeLocal: true,
  // A composite only passes the name on to its managed resources.
  keptWhen: [...CROSSPLANE_ORPHANS, { finalizers: /composite\.|finalizer\.apiextensions\./ }],
  toKeep: 'set its spec.managementPolicies to [Observe]',
};

/** The first entry that fits is the one. */
export const EXTERNAL_RESOURCES: ExternalResource[] = [
  {
    types: ['PersistentVolume'],
    noun: 'disk',
    id: [
      'spec.csi.volumeHandle | spec.awsElasticBlockStore.volumeID | spec.azureDisk.diskURI',
      'spec.gcePersistentDisk.pdName | spec.nfs.path | spec.local.path | spec.hostPath.path',
    ],
    scope: [
      'spec.csi.driver',
      'spec.nfs.server',
      'spec.nodeAffinity.required.nodeSelectorTerms.matchExpressions.values',
    ],
    keptWhen: [{ 'spec.persistentVolumeReclaimPolicy': /^(?!Delete$)/ }],
    toKeep: 'set its reclaim policy to Retain',
  },
  {
    types: ['VolumeSnapshotContent.snapshot.storage.k8s.io'],
    noun: 'snapshot',
    id: ['status.snapshotHandle | spec.source.snapshotHandle'],
    scope: ['spec.driver'],
    keptWhen: [{ 'spec.deletionPolicy': 'Retain' }],
    toKeep: 'set its spec.deletionPolicy to Retain',
  },
  {
    types: ['VolumeGroupSnapshotContent.groupsnapshot.storage.k8s.io'],
    noun: 'group snapshot',
    id: [
      'status.volumeGroupSnapshotHandle | spec.source.groupSnapshotHandles.volumeGroupSnapshotHandle',
    ],
    scope: ['spec.driver'],
    keptWhen: [{ 'spec.deletionPolicy': 'Retain' }],
    toKeep: 'set its spec.deletionPolicy to Retain',
  },
  {
    types: ['*.services.k8s.aws'],
    noun: 'AWS resource',
    id: ['spec.name | spec.{kind}Name | spec.{kind}Identifier'],
    scope: [
      ...under('status.ackResourceMetadata', 'arn', 'ownerAccountID'),
      ...under('spec', 'apiID', 'restAPIID', 'clusterName', 'functionName', 'hostedZoneID'),
      'status.ackResourceMetadata.region | annotation:services.k8s.aws/region | namespace-annotation:services.k8s.aws/default-region',
    ],
    keptWhen: [
      {
        'annotation:services.k8s.aws/deletion-policy | namespace-annotation:{group}/deletion-policy':
          /^(?!delete$)./,
      },
      { 'annotation:services.k8s.aws/read-only': /^true$/i },
    ],
    toKeep: 'annotate it with services.k8s.aws/deletion-policy=retain',
  },
  {
    // Their names are no ids.
    types: ['*.core', 'IAM*Policy*.iam', 'IAMAuditConfig.iam'].map(
      (type) => `${type}.cnrm.cloud.google.com`,
    ),
    noun: 'Google Cloud setting',
    id: [],
  },
  {
    types: ['*.cnrm.cloud.google.com'],
    noun: 'Google Cloud resource',
    id: ['spec.resourceID | name'],
    scope: [
      'spec.projectRef.external | annotation:cnrm.cloud.google.com/project-id | namespace-annotation:cnrm.cloud.google.com/project-id | namespace',
      'spec.location | spec.region | spec.zone',
      'spec.instanceRef.external',
      'status.externalRef',
      'status.selfLink',
    ],
    mayBeLocal: true,
    keptWhen: [{ 'annotation:cnrm.cloud.google.com/deletion-policy': 'abandon' }],
    toKeep: 'annotate it with cnrm.cloud.google.com/deletion-policy=abandon',
  },
  {
    types: ['*.azure.com'],
    noun: 'Azure resource',
    id: ['spec.azureName | name'],
    scope: [
      'annotation:serviceoperator.azure.com/resource-id | status.id',
      'spec.owner.name',
      'spec.owner.armId',
    ],
    mayBeLocal: true,
    keptWhen: [
      {
        'annotation:serviceoperator.azure.com/reconcile-policy | namespace-annotation:serviceoperator.azure.com/reconcile-policy':
          /^(skip|detach-on-delete)$/,
      },
    ],
    toKeep: 'annotate it with serviceoperator.azure.com/reconcile-policy=detach-on-delete',
  },
  {
    types: ['Object.kubernetes.crossplane.io', 'Object.kubernetes.m.crossplane.io'],
    noun: 'object',
    id: ['spec.forProvider.manifest.metadata.name'],
    scope: [
      'spec.forProvider.manifest.kind',
      'spec.forProvider.manifest.metadata.namespace | namespace',
      'spec.providerConfigRef.name',
    ],
    keptWhen: CROSSPLANE_ORPHANS,
    toKeep: 'set its spec.managementPolicies to [Observe]',
  },
  {
    // Two provider configs can reach one account, so only the resource's own fields tell.
    ...crossplane,
    when: { ...crossplane.when, 'spec.forProvider.region | spec.forProvider.location': /./ },
  },
  { ...crossplane, scope: [...crossplane.scope, 'spec.providerConfigRef.name'] },
  {
    // Cluster API's providers find what they own by the cluster's name, whatever its namespace.
    types: ['*Cluster.infrastructure.cluster.x-k8s.io', '*.controlplane.cluster.x-k8s.io'],
    when: { 'spec.region | spec.location | spec.project': /./ },
    noun: 'cloud cluster',
    id: ['spec.eksClusterName | label:cluster.x-k8s.io/cluster-name | name'],
    scope: under(
      'spec',
      'region',
      'project',
      'subscriptionID',
      'resourceGroup',
      'identityRef.name',
    ),
    keptWhen: [{ 'annotation:cluster.x-k8s.io/managed-by': /./ }],
  },
  {
    ...remoteSecret,
    types: ['PushSecret.external-secrets.io'],
    id: ['spec.data.match.remoteRef.remoteKey'],
    scope: ['spec.secretStoreRefs.name'],
    keptWhen: [{ 'spec.deletionPolicy': /^(?!Delete$)/ }],
    toKeep: 'set its spec.deletionPolicy to None',
  },
  {
    ...remoteSecret,
    types: ['ExternalSecret.external-secrets.io'],
    id: ['spec.data.remoteRef.key', 'spec.dataFrom.extract.key'],
    keptWhen: [{}],
  },
  {
    types: ['KafkaTopic.kafka.strimzi.io'],
    noun: 'topic',
    id: ['spec.topicName | name'],
    scope: ['label:strimzi.io/cluster'],
    mayBeLocal: true,
    keptWhen: [{ 'annotation:strimzi.io/managed': 'false' }],
    toKeep: 'annotate it with strimzi.io/managed=false',
  },
  {
    types: ['KafkaUser.kafka.strimzi.io'],
    noun: 'Kafka user',
    id: ['name'],
    scope: ['label:strimzi.io/cluster'],
    mayBeLocal: true,
  },
  {
    types: ['Database', 'Publication', 'Subscription'].map((kind) => `${kind}.postgresql.cnpg.io`),
    noun: 'PostgreSQL object',
    id: ['spec.name'],
    scope: ['namespace', 'spec.cluster.name', 'spec.dbname'],
    keptWhen: [{ 'spec.{kind}ReclaimPolicy': /^(?!delete$)/ }],
    toKeep: 'set its reclaim policy to retain',
  },
  {
    types: ['Queue', 'Exchange', 'Vhost', 'Policy', 'Federation', 'Shovel'].map(
      (kind) => `${kind}.rabbitmq.com`,
    ),
    noun: 'RabbitMQ object',
    id: ['spec.name'],
    scope: [
      'spec.rabbitmqClusterReference.namespace | namespace',
      'spec.rabbitmqClusterReference.name',
      'spec.vhost | =/',
    ],
    keptWhen: [{ 'spec.deletionPolicy': 'retain' }],
    toKeep: 'set its spec.deletionPolicy to retain',
  },
  {
    types: ['ObjectBucket.objectbucket.io'],
    noun: 'bucket',
    id: ['spec.endpoint.bucketName'],
    scope: ['spec.endpoint.bucketHost'],
    keptWhen: [{ 'spec.reclaimPolicy': /^(?!Delete$)/ }],
    toKeep: 'set its spec.reclaimPolicy to Retain',
  },
  {
    types: ['Stack.pulumi.com'],
    noun: 'Pulumi stack',
    id: ['spec.stack'],
    scope: ['spec.backend'],
    keptWhen: [{ 'spec.destroyOnFinalize': /^(?!true$)/ }],
    toKeep: 'set its spec.destroyOnFinalize to false',
  },
];

/** For a custom resource with a finalizer and no entry: the usual names for the same things. */
export const CONVENTIONAL: ExternalResource = {
  types: ['*'],
  noun: 'external resource',
  id: [
    'metadata:/external-(name|id)$',
    ...under('spec', 'externalName', 'externalID', 'externalId', 'resourceID', 'resourceId'),
    ...under('spec', '{kind}Name', '{kind}ID', '{kind}Id', '{kind}Identifier'),
    ...under('status', 'id', 'externalID', 'externalId', '{kind}ID', '{kind}Id'),
  ],
  scope: [
    ...under('spec', 'region', 'location', 'project', 'account', 'host', 'server', 'endpoint'),
    ...under('spec', 'cluster', 'clusterRef.name', 'instance', 'instanceRef.name'),
    ...under('spec', 'serverRef.name', 'providerConfigRef.name', 'connectionRef.name'),
    ...under('status', 'id', 'arn'),
  ],
  mayBeLocal: true,
  keptWhen: [
    { 'spec.deletionPolicy | spec.reclaimPolicy': /^(orphan|retain|abandon|keep|detach)$/i },
  ],
};

/** Where an object of any kind records an id that is unique in the world, such as an ARN. */
export const GLOBAL_ID_FIELDS: FieldPath[] = [
  ...under(
    'status',
    'arn',
    '{kind}Arn',
    '{kind}ARN',
    'id',
    'resourceId',
    'selfLink',
    'externalRef',
  ),
  ...under('status.atProvider', 'arn', 'id', 'selfLink'),
  'status.ackResourceMetadata.arn',
  'annotation:serviceoperator.azure.com/resource-id',
];
