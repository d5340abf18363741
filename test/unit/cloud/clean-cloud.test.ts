import { forceQuestion } from '../../../model/execution/force-question.ts';
import { Ledger } from '../../../model/execution/ledger.ts';
import { balancer, decide, stackTags } from '../../support/aws-inventory.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

/** Why the Ingress pr-1/web's finalizer may be forced, after this balancer was listed. */
function reasonAfter(listed, gone) {
  const ingress = exposure('goes', 'Ingress pr-1/web');
  const findings = decide(scopeOf(['pr-1'], { exposures: [ingress] }), { balancers: [listed] });
  const pending = {
    object: ingress,
    finalizer: 'ingress.k8s.aws/resources',
    diagnosis: { status: 'missing', summary: 'Its controller is not running.' },
  };
  const env = {
    inventory: { dryRuns: [] },
    controllers: { catalogue: { entryFor: () => ({ listedInCloud: true, leaks: [] }) } },
    policy: { cluster: { cloud: {}, dns: {} } },
  };
  const ledger = new Ledger([{ at: 1, findings, gone }]);
  return forceQuestion([pending], [], { env, ledger, plan: {} }).reason;
}

const tags = stackTags('pr-1/web');

test.each([
  ['is in another VPC than the config names', balancer('lb', tags, { vpcId: 'vpc-2' })],
  ['is retained', balancer('lb', { ...tags, 'unwind/retain': 'true' })],
])("the cloud is not called clean while the object's balancer %s", (_, listed) => {
  expect(reasonAfter(listed, [])).not.toContain('cloud is clean');
  expect(reasonAfter(listed, [])).toContain('LoadBalancer lb');
  expect(reasonAfter(listed, ['lb'])).toContain('cloud is clean');
});
