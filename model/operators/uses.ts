// Dependencies across namespaces that no `{ name, namespace }` reference shows.
import type { ObjectLink } from './cascades.ts';

const KAFKA = 'Kafka.kafka.strimzi.io';
const STORES = ['SecretStore', 'ClusterSecretStore'].map((kind) => `${kind}.external-secrets.io`);

/** In each, the second object stops working when the first is deleted. */
export const USES: ObjectLink[] = [
  ...[
    ['topicOperator', 'KafkaTopic'],
    ['userOperator', 'KafkaUser'],
  ].map(([operator, kind]) => ({
    controller: 'Strimzi',
    from: [KAFKA],
    to: [`${kind}.kafka.strimzi.io`],
    link: {
      [`spec.entityOperator.${operator}.watchedNamespace`]: 'namespace',
      name: 'label:strimzi.io/cluster',
    },
  })),
  {
    controller: 'HNC',
    from: ['Namespace'],
    to: ['HierarchyConfiguration.hnc.x-k8s.io'],
    link: { name: 'spec.parent' },
  },
  {
    controller: 'External Secrets',
    from: ['Namespace'],
    to: STORES,
    link: { name: 'spec.provider.kubernetes.remoteNamespace' },
    // With a server of its own, the namespace is in another cluster.
    whenTo: { 'spec.provider.kubernetes.server.url': /^$|kubernetes\.default/ },
  },
  {
    // A ClusterIssuer's Secrets are in the controller's namespace, which has this name by default.
    controller: 'cert-manager',
    from: ['Secret'],
    to: ['ClusterIssuer.cert-manager.io'],
    link: { name: 'spec.ca.secretName | spec.acme.privateKeySecretRef.name' },
    whenFrom: { namespace: 'cert-manager' },
  },
];
