// Reads what a teardown would read. Nothing here writes to an account.
import type { ClusterSettings } from '../../model/config/clusters.ts';
import type { AccountSettings } from '../../model/config/providers.ts';
import { failed, ok, unchecked, warning, type Check, type Finding } from '../../model/doctor.ts';
import { count, listOf } from '../../model/text.ts';
import type { Clouds } from '../providers/clouds.ts';
import type { DoctorAdvice } from '../providers/provider.ts';
import type { TagSearch } from '../providers/tagged.ts';
import { Examination } from './examination.ts';

const GENERAL_ADVICE: DoctorAdvice<AccountSettings> = {
  describe: ({ provider }) => provider,
  credentials: "Check the account's settings and credentials.",
  policy: 'the permissions that its provider needs',
  writes: 'all deletions',
};

const adviceFor = (clouds: Clouds, account: string) =>
  clouds.providerOf(account).doctor ?? GENERAL_ADVICE;

export async function examineAccount(
  name: string,
  account: AccountSettings,
  clouds: Clouds,
): Promise<Check[]> {
  const exam = new Examination(`account ${name}`);
  const advice = adviceFor(clouds, name);
  const { credentials, policy, writes } = advice;
  const verified = await exam.check('credentials', credentials, async (signal) => {
    await (await clouds.account(name)).verify(signal);
    return ok(`They work for ${advice.describe(account)}.`);
  });
  if (!verified) return exam.checks;
  if (account.clusters) {
    await exam.check('managed clusters', `Grant ${policy}.`, async (signal) => {
      const { length } = await (await clouds.account(name)).managedClusters(signal);
      return ok(`${count(length, 'cluster')} listed.`);
    });
  }
  for (const check of (await clouds.account(name)).checks)
    await exam.check(check.name, check.fix, check.run);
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
  clouds: Clouds,
): Promise<boolean> {
  const { cloud, dns } = settings;
  const passed: boolean[] = [];
  const grant = (account: string) => `Grant ${adviceFor(clouds, account).policy}`;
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
      await site.observe(
        { namespaces: 'all', wholeCluster: cloud.allowDelete, ...nothing },
        signal,
      );
      return ok(`What ${cloud.clusterName} has in the account ${cloud.account} can be listed.`);
    });
    passed.push(listed);
  }
  const key = cloud?.environmentTag;
  if (key) {
    await exam.check('environment tag', `${grant(cloud.account)}.`, async (signal) =>
      examineTag(await clouds.tagSearch(cloud, signal), key, `${grant(cloud.account)}.`),
    );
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

async function examineTag(search: TagSearch, key: string, grant: string): Promise<Finding> {
  const { denied, notChecked } = await search.list({ key, value: 'unwind-doctor' });
  if (denied.length > 0) return failed(denied.join(' '), grant);
  if (notChecked.length > 0) return warning(notChecked.join(' '), grant);
  return (await search.isInUse(key))
    ? ok(`Resources can be listed by the tag ${key}, and some carry it.`)
    : warning(
        `Nothing in the account carries the tag ${key}, so no leftovers would be found by it.`,
        'Check the spelling and the case of cloud.environmentTag.',
      );
}
