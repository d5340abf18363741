import { manifest, namespace } from '../../../infra/lab/manifests.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { custom, situationOf } from '../../support/planning.ts';

const WHOLE = { deleteCluster: true, confirm: 'preview' };
const TERMINATION = { finalizers: ['karpenter.sh/termination'] };
const karpenter = (kind, name, metadata, spec) =>
  custom(kind, name, metadata, { spec }, 'karpenter.sh/v1');
const pod = (name, value, more = {}) =>
  manifest('v1', 'Pod', `pr-1/${name}`, {
    metadata: { annotations: { 'karpenter.sh/do-not-disrupt': value } },
    spec: { nodeName: 'node' },
    ...more,
  });
const steps = (manifests, spec = WHOLE) =>
  situationOf([namespace('pr-1'), ...manifests], { spec }).plan.tasks.map(
    ({ action, target }) => `${action} ${target.kind} ${target.name}`,
  );

describe('a pod that Karpenter may not disrupt', () => {
  const claim = karpenter('NodeClaim', 'node', TERMINATION);

  test('loses the annotation when the cluster goes, and nobody is asked', () => {
    const situation = situationOf([namespace('pr-1'), claim, pod('job', 'true')], { spec: WHOLE });
    const { actions, asks } = nextActions(situation);
    expect(asks).toEqual([]);
    expect(actions.flatMap(({ task }) => task.work.edit?.patch ?? [])).toEqual([
      { op: 'remove', path: '/metadata/annotations/karpenter.sh~1do-not-disrupt' },
    ]);
  });

  test('is left alone if it holds no node, or no node is to go', () => {
    const idle = [
      pod('off', 'false'),
      pod('done', 'true', { status: { phase: 'Succeeded' } }),
      pod('pending', 'true', { spec: {} }),
    ];
    expect(steps([claim, ...idle])).toEqual(['delete NodeClaim node']);
    expect(steps([pod('job', 'true')])).toEqual([]);
    expect(steps([claim, pod('job', 'true')], {})).not.toContain('edit Pod job');
  });
});

test("EKS Auto Mode's nodes go with the cluster, and Karpenter's own go before it", () => {
  const of = (group) => ({ nodeClassRef: { group } });
  const classFinalizer = { finalizers: ['eks.amazonaws.com/termination'] };
  const labels = { 'eks.amazonaws.com/compute-type': 'auto' };
  expect(
    steps([
      custom('NodeClass', 'default', classFinalizer, {}, 'eks.amazonaws.com/v1'),
      karpenter('NodePool', 'system', {}, { template: { spec: of('eks.amazonaws.com') } }),
      karpenter('NodeClaim', 'system-1', TERMINATION, of('eks.amazonaws.com')),
      manifest('v1', 'Node', 'i-1', { metadata: { ...TERMINATION, labels } }),
      karpenter('NodePool', 'own', {}, { template: { spec: of('karpenter.k8s.aws') } }),
      karpenter('NodeClaim', 'own-1', TERMINATION, of('karpenter.k8s.aws')),
    ]),
  ).toEqual(['delete NodePool own', 'delete NodeClaim own-1']);
});
