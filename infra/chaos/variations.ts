// What an environment can share with its neighbour, and what can change during its teardown.
import { configMap, deployment, ingress, manifest, rbac, secret } from '../lab/manifests.ts';
import { BYSTANDER, KEPT, type Expectation, type Scenario, type Variation } from './scenario.ts';

export const VARIATIONS: Record<string, Variation> = {
  async 'one DNS name with two sources'(scenario) {
    const {
      name,
      neighbour,
      site: { dns },
    } = scenario;
    const host = `both.${name}.${dns.zone}`;
    const { things } = await dns.publish(host, '203.0.113.1', `ingress/${name}/both`);
    scenario.add(things, KEPT);
    for (const home of [name, neighbour])
      await scenario.create(ingress(`${home}/both`, host), scenario.usual(home));
  },

  async "a neighbour's route on a Gateway"(scenario, { gateway, httpRoute }) {
    const { name, neighbour } = scenario;
    const allowedRoutes = { namespaces: { from: 'All' } };
    const listeners = [{ name: 'http', port: 80, protocol: 'HTTP', allowedRoutes }];
    const spec = { gatewayClassName: 'lab', listeners };
    await scenario.create(
      gateway(`${name}/public`, { spec }),
      scenario.usual(name, 'delete-shared'),
    );
    const parentRef = { name: 'public', namespace: name };
    const parents = [{ parentRef, conditions: [{ type: 'Accepted', status: 'True' }] }];
    const attached = { spec: { parentRefs: [parentRef] }, status: { parents } };
    await scenario.create(httpRoute(`${neighbour}/web`, attached), BYSTANDER);
  },

  async "a binding with a neighbour's subject"(scenario) {
    const { name, neighbour } = scenario;
    const binding = rbac('ClusterRoleBinding', `${name}-readers`, {
      metadata: { labels: selectedLabels(scenario) },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      subjects: [name, neighbour].map((namespace) => ({
        kind: 'ServiceAccount',
        namespace,
        name: 'reader',
      })),
    });
    await scenario.create(manifest('v1', 'ServiceAccount', `${neighbour}/reader`), BYSTANDER);
    await scenario.create(binding, KEPT);
  },

  async 'a deploy midway'(scenario) {
    const { name } = scenario;
    const expected: Expectation = { outcome: 'deleted', needs: 'delete-new', late: true };
    const labels = { owner: 'helm', name: 'again', status: 'deployed', version: '1' };
    const release = secret(`${name}/sh.helm.release.v1.again.v1`, { labels });
    const annotations = {
      'meta.helm.sh/release-name': 'again',
      'meta.helm.sh/release-namespace': name,
    };
    scenario.midway.push(async () => {
      await scenario.create({ ...release, type: 'helm.sh/release.v1' }, expected);
      await scenario.create(deployment(`${name}/again`, { annotations }), expected);
    });
  },

  async "a role's owner changes midway"(scenario, { cluster: { admin } }) {
    const { name, neighbour } = scenario;
    const ownedBy = (namespace: string) => ({
      annotations: {
        'meta.helm.sh/release-name': 'store',
        'meta.helm.sh/release-namespace': namespace,
      },
    });
    const metadata = { labels: selectedLabels(scenario), ...ownedBy(name) };
    const part = await scenario.create(
      rbac('ClusterRole', `${name}-store`, { metadata }),
      scenario.usual(name),
    );
    scenario.midway.push(async () => {
      await admin.patch(part.object, { metadata: ownedBy(neighbour) });
      part.outcome = 'kept';
    });
  },

  async 'an object is retained midway'(scenario, { cluster: { admin } }) {
    const { name } = scenario;
    const part = await scenario.create(configMap(`${name}/wanted`), scenario.usual(name));
    scenario.retains = true;
    scenario.midway.push(async () => {
      await admin.patch(part.object, { metadata: { labels: { 'unwind/retain': 'true' } } });
      scenario.retain(part);
    });
  },
};

/** Labels that make a cluster-scoped object part of the environment. */
function selectedLabels(scenario: Scenario) {
  scenario.selector = `environment=${scenario.name}`;
  return { environment: scenario.name };
}
