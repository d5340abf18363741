// Reads what a teardown would read. Nothing here writes to an account.
import type { ClusterSettings } from '../../model/config/clusters.ts';
import type { Account, Config } from '../../model/config/config.ts';
import { failed, ok, unchecked, type Check } from '../../model/doctor.ts';
import { count, listOf } from '../../model/text.ts';
import type { Clouds } from '../providers/clouds.ts';
import { Examination } from './examination.ts';

const PROVIDERS = {
  aws: {
    credentials:
      "Give this process credentials for that accountId through the AWS SDK's chain, and check roleArn.",
    policy: 'the policies in infra/iam',
    writes:
      'deleting or changing load balancers, rules, target groups, security groups, volumes and DNS records; deleting or tagging EKS clusters and their nodes',
  },
  azure: {
    credentials:
      "Give this process an identity with a role on that subscriptionId, and check the account's credential.",
    policy: 'the roles in infra/azure',
    writes:
      'changing load balancers; deleting public IPs, disks and DNS records; deleting or tagging AKS clusters and their node resource groups',
  },
};

export async function examineAccount(
  name: string,
  account: Account,
  clouds: Clouds,
): Promise<Check[]> {
  const exam = new Examination(`account ${name}`);
  const { credentials, policy, writes } = PROVIDERS[account.provider];
  const verified = await exam.check('credentials', credentials, async (signal) => {
    await (await clouds.account(name)).verify(signal);
    const place =
      account.provider === 'aws'
        ? `${account.accountId}, ${account.region}`
        : account.subscriptionId;
    return ok(`They work for ${place}.`);
  });
  if (!verified) return exam.checks;
  if (account.clusters) {
    await exam.check('managed clusters', `Grant ${policy}.`, async (signal) => {
      const { length } = await (await clouds.account(name)).managedClusters(signal);
      return ok(`${count(length, 'cluster')} listed.`);
    });
  }
  exam.note(
    'write permissions',
    unchecked(
      `These cannot be checked without writing: ${writes}.`,
      `Compare the identity's rights with ${policy}.`,
    ),
  );
  return exam.checks;
}

/** Returns whether the cluster has cloud or DNS settings, and all that they name can be listed. */
export async function examineCloud(
  exam: Examination,
  settings: ClusterSettings,
  { accounts }: Config,
  clouds: Clouds,
): Promise<boolean> {
  const { cloud, dns } = settings;
  const passed: boolean[] = [];
  const grant = (account: string) =>
    `Grant ${PROVIDERS[accounts[account]?.provider ?? 'aws'].policy}`;
  if (cloud) {
    const fix = `${grant(cloud.account)}, and check the cluster's cloud settings.`;
    const listed = await exam.check('cloud survey', fix, async (signal) => {
      const site = await clouds.forCluster({ ...settings, dns: undefined });
      const status = await site.managed?.status(signal);
      if (status?.state === 'gone') {
        return failed(
          status.evidence,
          "Check cloud.clusterName and the account's region, or remove the cluster from the config.",
        );
      }
      const nothing = { exposures: [], volumes: [], remembered: [] };
      await site.survey({ namespaces: 'all', wholeCluster: cloud.allowDelete, ...nothing }, signal);
      return ok(`What ${cloud.clusterName} has in the account ${cloud.account} can be listed.`);
    });
    passed.push(listed);
  }
  if (dns) {
    const fix = `${grant(dns.account)}, and check dns.zones.`;
    const listed = await exam.check('DNS', fix, async (signal) => {
      const site = await clouds.forCluster({ ...settings, cloud: undefined });
      const records = (await site.dns?.list(signal)) ?? [];
      return ok(`${count(records.length, 'record set')} in ${listOf(dns.zones)}.`);
    });
    passed.push(listed);
  }
  return passed.length > 0 && passed.every(Boolean);
}
