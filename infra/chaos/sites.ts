// One cluster of the config for each provider. They all lead to the lab's one control plane.
import { startAws } from '../lab/aws/index.ts';
import type { LabCluster } from '../lab/kubernetes.ts';
import { awsCloud, awsFixture, route53 } from '../lab/providers/aws.ts';
import type { CloudFixture, DnsFixture, ProviderFixture } from '../lab/providers/fixture.ts';
import { FIXTURES } from '../lab/providers/index.ts';

export interface Site {
  /** The provider's id, which is also the name of its cluster and its account in the config. */
  name: string;
  cloud: CloudFixture;
  dns: DnsFixture;
  settings: { cloud: object; dns: object };
}

/** AWS supplies the part that a provider lacks, as with an EKS cluster whose DNS is at Cloudflare. */
export async function startSites(providers: string[], controlPlane: Promise<LabCluster>) {
  const aws = await startAws();
  const eks = await aws.site('aws');
  const amazon = awsFixture(aws);
  const fixtures: Record<string, ProviderFixture> = { aws: amazon };
  const sites: Site[] = [];
  for (const name of providers) {
    const start = FIXTURES[name];
    if (!start) throw new Error(`There is no fixture for the provider ${name}.`);
    const own = (fixtures[name] ??= await start());
    // The variations for AWS make their things through `eks`.
    const [ownCloud, ownDns] =
      own === amazon
        ? [awsCloud(aws, eks), route53(eks.zone, name)]
        : [await own.cloud?.(name, await controlPlane), await own.dns?.(name)];
    const [cloud, dns] = [
      ownCloud ?? (await amazon.cloud(name)),
      ownDns ?? (await amazon.dns(name)),
    ];
    const settings = {
      cloud: { ...cloud.settings, account: ownCloud ? name : 'aws' },
      dns: { ...dns.settings, account: ownDns ? name : 'aws' },
    };
    sites.push({ name, cloud, dns, settings });
  }
  return { aws, eks, fixtures, sites };
}
