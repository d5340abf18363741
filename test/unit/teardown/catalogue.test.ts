import { Catalogue, controllerFinalizers } from '../../../model/controllers/finalizers.ts';

const catalogue = new Catalogue();

test.each([
  ['ingress.k8s.aws/resources', 'Ingress', 'aws-load-balancer-controller'],
  ['group.ingress.k8s.aws/team', 'Ingress', 'aws-load-balancer-controller'],
  ['gateway.k8s.aws/gatewayclass', 'GatewayClass', 'aws-load-balancer-controller'],
  ['aga.k8s.aws/resources', 'GlobalAccelerator', 'aws-load-balancer-controller'],
  ['group.ingress.eks.amazonaws.com/team', 'Ingress', 'eks-auto-mode'],
  ['service.kubernetes.io/load-balancer-cleanup', 'Service', 'cloud-controller-manager'],
  [
    'resources-finalizer.argocd.argoproj.io/background',
    'Application',
    'argocd-application-controller',
  ],
  ['resources-finalizer.argocd.argoproj.io', 'ApplicationSet', 'argocd-applicationset-controller'],
  [
    'post-delete-finalizer.argocd.argoproj.io/cleanup',
    'Application',
    'argocd-application-controller',
  ],
  ['finalizers.fluxcd.io', 'Kustomization', 'kustomize-controller'],
  ['finalizers.fluxcd.io', 'HelmRelease', 'helm-controller'],
  ['finalizers.fluxcd.io', 'GitRepository', 'source-controller'],
  ['finalizers.fluxcd.io', 'ImagePolicy', undefined],
  ['finalizer.acme.cert-manager.io', 'Challenge', 'cert-manager'],
  ['finalizer.managedresource.crossplane.io', 'Bucket', 'crossplane-provider'],
  ['composite.apiextensions.crossplane.io', 'XDatabase', 'crossplane'],
  ['lock.pkg.crossplane.io', 'Lock', 'crossplane'],
  ['karpenter.k8s.aws/termination', 'EC2NodeClass', 'karpenter'],
  ['external-provisioner.volume.kubernetes.io/finalizer', 'PersistentVolume', 'csi-provisioner'],
  ['external-attacher/ebs-csi-aws-com', 'PersistentVolume', 'csi-attacher'],
  [
    'snapshot.storage.kubernetes.io/pvc-as-source-protection',
    'PersistentVolumeClaim',
    'snapshot-controller',
  ],
  ['kubernetes-incubator/service-catalog', 'ServiceInstance', 'service-catalog'],
  ['finalizers.s3.services.k8s.aws/Bucket', 'Bucket', 'ack-s3-controller'],
  ['finalizer.keda.sh', 'ScaledObject', 'keda-operator'],
  ['externalsecrets.external-secrets.io/ces-shared', 'Namespace', 'external-secrets'],
  ['strimzi.io/topic-operator', 'KafkaTopic', 'strimzi-topic-operator'],
  ['strimzi.io/auto-rebalancing', 'KafkaRebalance', 'strimzi-cluster-operator'],
  ['operators.coreos.com/csv-cleanup', 'ClusterServiceVersion', 'olm-operator'],
  ['olm.operatorframework.io/teardown', 'ClusterExtension', 'operator-controller'],
  ['ingressXk8s.aws/resources', 'Ingress', undefined],
])('%s on a %s belongs to %s', (finalizer, kind, name) => {
  expect(catalogue.entryFor(finalizer, kind)?.name).toBe(name);
});

test("the config's entries come before the built-in ones", () => {
  expect(
    new Catalogue([{ name: 'ours', finalizers: ['*.k8s.aws/*'] }]).entryFor(
      'ingress.k8s.aws/resources',
      'Ingress',
    ).name,
  ).toBe('ours');
});

test("Kubernetes' own finalizers are no controller's", () => {
  expect(
    controllerFinalizers({ finalizers: ['orphan', 'kubernetes.io/pvc-protection', 'constructor'] }),
  ).toEqual(['constructor']);
});
