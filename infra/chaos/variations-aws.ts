// Variations that need AWS's own controllers.
import { tagList } from '../lab/aws/clients.ts';
import { boundVolume, claim, ingress } from '../lab/manifests.ts';
import { ALB, PROVISIONER } from './lab.ts';
import { BYSTANDER, KEPT, type Variation } from './scenario.ts';

export const AWS_VARIATIONS: Record<string, Variation> = {
  async 'an Ingress whose controller is gone'(scenario, { eks }) {
    for (const home of [scenario.name, scenario.neighbour]) {
      const { things, hosts } = await eks.ingress(home, 'web');
      scenario.add(things, scenario.usual(home));
      const web = ingress(`${home}/web`, hosts[0] ?? '', { finalizers: [ALB] });
      await scenario.create(web, scenario.usual(home, 'force-finalizer'));
    }
  },

  async 'two volumes with one handle'(scenario, { eks }) {
    const { name, neighbour } = scenario;
    const disk = await eks.volume(neighbour, 'data', `pv-${neighbour}-data`);
    scenario.add([disk], scenario.usual(name, 'delete-shared'));
    const annotations = { 'pv.kubernetes.io/provisioned-by': 'ebs.csi.aws.com' };
    for (const home of [name, neighbour]) {
      const expected = scenario.usual(home, 'delete-shared');
      const { object } = await scenario.create(claim(`${home}/data`), expected);
      const metadata = { annotations, finalizers: [PROVISIONER] };
      await scenario.create(boundVolume(object, 'Delete', disk.id, metadata), expected);
      await scenario.untilBound(object);
    }
  },

  async 'a shared IngressGroup'(scenario, { eks }) {
    const { name, neighbour } = scenario;
    const group = await eks.ingressGroup(name);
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

  async "a disk's tag changes midway"(scenario, { eks, aws }) {
    const { name, neighbour } = scenario;
    const disk = await eks.volume(name, 'old', `pv-${name}-old`);
    const [part] = scenario.add([disk], scenario.usual(name, 'delete-unproven'));
    const Tags = tagList({ 'kubernetes.io/created-for/pvc/namespace': neighbour });
    scenario.midway.push(async () => {
      await aws.clients.ec2.createTags({ Resources: [disk.id], Tags });
      if (part) part.outcome = 'kept';
    });
  },
};
