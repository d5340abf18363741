// What an environment can share with its neighbour, and what can change during its teardown.
import { tagList } from '../lab/aws/clients.ts';
import {
  boundVolume,
  claim,
  configMap,
  deployment,
  ingress,
  manifest,
  rbac,
  secret,
} from '../lab/manifests.ts';
import { eventually } from '../lab/process.ts';
import { PROVISIONER, type ChaosLab } from './lab.ts';
import type { Expectation, Scenario } from './scenario.ts';

type Variation = (scenario: Scenario, lab: ChaosLab) => Promise<void>;

const KEPT: Expectation = { outcome: 'kept' };
const BYSTANDER: Expectation = { outcome: 'bystander' };

export const VARIATIONS: Record<string, Variation> = {
  async 'two volumes with one handle'(scenario, { site, cluster: { admin } }) {
    const { name, neighbour } = scenario;
    const disk = await site.volume(neighbour, 'data', `pv-${neighbour}-data`);
    scenario.add([disk], scenario.usual(name, 'delete-shared'));
    const annotations = { 'pv.kubernetes.io/provisioned-by': 'ebs.csi.aws.com' };
    for (const home of [name, neighbour]) {
      const expected = scenario.usual(home, 'delete-shared');
      const { object } = await scenario.create(claim(`${home}/data`), expected);
      const metadata = { annotations, finalizers: [PROVISIONER] };
      await scenario.create(boundVolume(object, 'Delete', disk.id, metadata), expected);
      await eventually('the claim to bind', async () => {
        const status = (await admin.get(object))?.status as { phase: string };
        return status.phase === 'Bound';
      });
    }
  },

  async 'one DNS name with two sources'(scenario, { site: { zone } }) {
    const { name, neighbour } = scenario;
    const host = `both.${name}.${zone.name}`;
    scenario.add(await zone.publish(host, 'nginx.test', `ingress/${name}/both`), KEPT);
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

  async 'a shared IngressGroup'(scenario, { site }) {
    const { name, neighbour } = scenario;
    const group = await site.ingressGroup(name);
    scenario.add([group.balancer], KEPT);
    scenario.add([group.securityGroup], BYSTANDER);
    const metadata = {
      finalizers: [`group.ingress.k8s.aws/${name}`],
      annotations: { 'alb.ingress.kubernetes.io/group.name': name },
    };
    for (const home of [name, neighbour]) {
      const { things, hosts } = await group.join(home, 'member');
      scenario.add(things, scenario.usual(home));
      const member = ingress(`${home}/member`, hosts[0] ?? '', metadata);
      await scenario.create(member, scenario.usual(home, 'force-finalizer'));
    }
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

  async "a disk's tag changes midway"(scenario, { site, aws }) {
    const { name, neighbour } = scenario;
    const disk = await site.volume(name, 'old', `pv-${name}-old`);
    const [part] = scenario.add([disk], scenario.usual(name, 'delete-unproven'));
    const Tags = tagList({ 'kubernetes.io/created-for/pvc/namespace': neighbour });
    scenario.midway.push(async () => {
      await aws.clients.ec2.createTags({ Resources: [disk.id], Tags });
      if (part) part.outcome = 'kept';
    });
  },

  async "a role's owner changes midway"(scenario, { cluster: { admin } }) {
    const { name, neighbour } = scenario;
    const ownedBy = (namespace: string) => ({
      annotations: {
        'meta.helm.sh/release-name': 'shop',
        'meta.helm.sh/release-namespace': namespace,
      },
    });
    const metadata = { labels: selectedLabels(scenario), ...ownedBy(name) };
    const part = await scenario.create(
      rbac('ClusterRole', `${name}-shop`, { metadata }),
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
