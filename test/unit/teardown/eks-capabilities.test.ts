import { Catalogue } from '../../../model/controllers/finalizers.ts';
import { diagnose } from '../../../model/controllers/diagnose.ts';
import { Controllers } from '../../../model/controllers/identify.ts';
import { custom, environmentOf } from '../../support/planning.ts';

describe.each([
  ['Bucket', 's3.services.k8s.aws/v1alpha1', 'finalizers.s3.services.k8s.aws/Bucket'],
  ['Application', 'argoproj.io/v1alpha1', 'resources-finalizer.argocd.argoproj.io'],
])('with no workload, the controller of a %s', (kind, apiVersion, finalizer) => {
  test.each([
    ['unknown', 'arn:aws-us-gov:eks:us-gov-west-1:123456789012:cluster/preview'],
    ['unknown', 'https://0A1B.gr7.us-east-1.eks.amazonaws.com'],
    ['missing', 'https://preview.example.com'],
    ['missing', undefined],
  ])('is %s in the cluster %s', (status, cluster) => {
    const object = custom(kind, 'pr-1/shop', { finalizers: [finalizer] }, { spec: {} }, apiVersion);
    const { inventory } = environmentOf([object]);
    const controllers = new Controllers(inventory, new Catalogue([], [cluster]));
    expect(diagnose(controllers, inventory.all[0], finalizer).status).toBe(status);
  });
});
