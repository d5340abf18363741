// What each controller makes in AWS for a Kubernetes object, tagged as that controller tags it.
import { generatedName, type Network } from './network.ts';
import { seeded, type Thing } from './things.ts';
import type { LabZone } from './zone.ts';

export interface ExposeOptions {
  /** The names that external-dns publishes. The default is `<name>.<namespace>.<zone>`. */
  hosts?: string[];
  deletionProtection?: boolean;
  /** Further tags for the load balancer. */
  tags?: Record<string, string>;
  /** Further security groups for the load balancer. */
  groups?: Thing[];
}

export function controllers(clusterName: string, network: Network, zone: LabZone) {
  const owned = { [`kubernetes.io/cluster/${clusterName}`]: 'owned' };
  const stackTags = (prefix: string, stack: string, resource: string) => ({
    'elbv2.k8s.aws/cluster': clusterName,
    [`${prefix}/stack`]: stack,
    [`${prefix}/resource`]: resource,
  });

  async function publish(path: string, dnsName: string, wanted?: string[]) {
    const [, namespace, name] = path.split('/');
    const hosts = wanted ?? [`${name}.${namespace}.${zone.name}`];
    const records: Thing[] = [];
    for (const host of hosts) records.push(...(await zone.publish(host, dnsName, path)));
    return { hosts, records, dnsName };
  }

  /** aws-load-balancer-controller's balancer, target group and security group, and their DNS. */
  const stack = (kind: 'ingress' | 'service') =>
    async function (namespace: string, name: string, options: ExposeOptions = {}) {
      const path = `${namespace}/${name}`;
      const tags = (resource: string) => stackTags(`${kind}.k8s.aws`, path, resource);
      const fresh = () => generatedName(namespace, name);
      const securityGroup = await network.securityGroup(fresh(), tags('ManagedLBSecurityGroup'));
      const targetGroup = await (kind === 'ingress'
        ? network.targetGroup(fresh(), tags(`${path}-${name}:80`))
        : network.targetGroup(fresh(), tags(`${path}:80`), 'TCP'));
      const balancer = await network.balancer(
        fresh(),
        { ...tags('LoadBalancer'), ...options.tags },
        {
          type: kind === 'ingress' ? 'application' : 'network',
          groups: [securityGroup, ...(options.groups ?? [])],
          target: targetGroup,
          deletionProtection: options.deletionProtection,
        },
      );
      const dns = await publish(`${kind}/${path}`, balancer.dnsName, options.hosts);
      const parts = { balancer, targetGroup, securityGroup };
      return seeded([...Object.values(parts), ...dns.records], { ...parts, ...dns });
    };

  return {
    ingress: stack('ingress'),
    service: stack('service'),

    /** An IngressGroup's shared ALB. `join` adds one Ingress's rule, target group and DNS. */
    async ingressGroup(group: string) {
      const tags = (resource: string) => stackTags('ingress.k8s.aws', group, resource);
      const fresh = () => generatedName(group);
      const securityGroup = await network.securityGroup(fresh(), tags('ManagedLBSecurityGroup'));
      const balancer = await network.balancer(fresh(), tags('LoadBalancer'), {
        groups: [securityGroup],
      });
      async function join(namespace: string, name: string, { hosts }: ExposeOptions = {}) {
        const resource = `${namespace}/${name}-${name}:80`;
        const targetGroup = await network.targetGroup(
          generatedName(namespace, name),
          tags(resource),
        );
        const dns = await publish(`ingress/${namespace}/${name}`, balancer.dnsName, hosts);
        const rule = await network.rule(balancer, dns.hosts[0] ?? 'none.invalid', targetGroup);
        return seeded([rule, targetGroup, ...dns.records], { rule, targetGroup, ...dns });
      }
      /** What `enable-frontend-nlb` adds: an NLB whose target group holds the ALB. */
      async function frontendNlb() {
        const target = await network.targetGroup(
          fresh(),
          tags('FrontendNlb-tg-TCP-80'),
          'TCP',
          balancer,
        );
        const nlb = await network.balancer(fresh(), tags('FrontendNlb'), {
          type: 'network',
          target,
        });
        return seeded([nlb, target], {});
      }
      return seeded([balancer, securityGroup], {
        balancer,
        securityGroup,
        dnsName: balancer.dnsName,
        join,
        frontendNlb,
      });
    },

    /** A Gateway's ALB, with one rule and target group for the HTTPRoute at `route`. */
    async gateway(path: string, route: string) {
      const tags = (resource: string) => stackTags('gateway.k8s.aws.alb', path, resource);
      const served = route.replace('/', '-');
      const targetGroup = await network.targetGroup(
        generatedName(route),
        tags(`${path}:${served}:HTTPRoute-${served}:80`),
      );
      const balancer = await network.balancer(generatedName(path), tags('LoadBalancer'));
      await network.rule(balancer, `${served}.${zone.name}`, targetGroup);
      return seeded([balancer, targetGroup], {});
    },

    /** The cloud provider's classic balancer or NLB for a Service, with its rule on `nodes`. */
    async providerService(namespace: string, name: string, options: ProviderOptions) {
      const { uid, type, nodes, nodePort = 30_000 + Math.floor(Math.random() * 2000) } = options;
      const path = `${namespace}/${name}`;
      const lbName = `a${uid.replaceAll('-', '')}`.slice(0, 32);
      const tags = { ...owned, 'kubernetes.io/service-name': path, ...options.tags };
      const description = `Security group for Kubernetes ELB ${lbName} (${path})`;
      const part = await (type === 'classic'
        ? network.securityGroup(`k8s-elb-${lbName}`, owned, description)
        : network.targetGroup(generatedName(namespace, name), tags, 'TCP'));
      const managed = options.managedSecurityGroup
        ? [
            await network.securityGroup(
              generatedName(namespace, name),
              owned,
              '[k8s] Managed SecurityGroup for LoadBalancer',
            ),
          ]
        : [];
      const balancer = await (type === 'classic'
        ? network.classicBalancer(lbName, tags, [part, ...(options.groups ?? [])])
        : network.balancer(lbName, tags, { type: 'network', target: part, groups: managed }));
      const things = [balancer, part, ...managed];
      if (nodes && type === 'classic') things.push(await network.allow(nodes, nodePort, part));
      if (nodes && type === 'nlb') {
        const label = `kubernetes.io/rule/nlb/client=${lbName}`;
        things.push(await network.allow(nodes, nodePort, undefined, label));
      }
      const dns = await publish(`service/${path}`, balancer.dnsName, options.hosts);
      return seeded([...things, ...dns.records], { balancer, ...dns });
    },

    /** The one security group that all of aws-load-balancer-controller's balancers share. */
    backendGroup: () =>
      network.securityGroup(generatedName('traffic', clusterName), {
        'elbv2.k8s.aws/cluster': clusterName,
        'elbv2.k8s.aws/resource': 'backend-sg',
      }),

    /** The group that EKS makes for a cluster, and leaves behind if anything still uses it. */
    clusterSecurityGroup: () =>
      network.securityGroup(`eks-cluster-sg-${clusterName}-1234567`, {
        ...owned,
        'aws:eks:cluster-name': clusterName,
      }),

    nodeSecurityGroup: () => network.securityGroup(generatedName('nodes', clusterName), owned),
  };
}

export interface ProviderOptions extends Omit<ExposeOptions, 'deletionProtection'> {
  /** The Service's UID, from which the balancer's name comes. */
  uid: string;
  type: 'classic' | 'nlb';
  nodes?: Thing;
  nodePort?: number;
  /** `NLBSecurityGroupMode=Managed`. */
  managedSecurityGroup?: boolean;
}
