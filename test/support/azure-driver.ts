// Drives the Azure provider, and makes it anew for every round.
import type { Cloud } from '../../activities/providers/cloud.ts';
import { createClouds } from '../../activities/providers/clouds.ts';
import { startAzure, type LabAks, type LabAzure } from '../../infra/lab/azure/index.ts';
import type { CloudScope } from '../../model/cloud/findings.ts';
import type { CloudSettings } from '../../model/config/clusters.ts';
import { driveCloud } from './cloud-driver.ts';

export { signal } from './cloud-driver.ts';

/**
 * A test with a stand-in of its own, so that its faults and writes are no other test's. They run
 * one at a time: Jest refuses the lazy import of an SDK once any concurrent test has ended.
 */
export function azureTest(name: string, body: (azure: LabAzure) => Promise<void>): void {
  // oxlint-disable-next-line jest/valid-title, jest/expect-expect -- both are the caller's
  test(name, async () => {
    const azure = await startAzure();
    Object.assign(process.env, azure.env);
    try {
      await body(azure);
    } finally {
      await azure.stop();
    }
  });
}

export function cloudOf(
  azure: LabAzure,
  aks: LabAks,
  more: Partial<CloudSettings> = {},
  account = azure.account,
) {
  const cloud = { account: 'az', allowDelete: true, ...aks.cloud, ...more };
  return createClouds({ az: account }).forCluster({ cloud });
}

export const accountOf = (azure: LabAzure) => createClouds({ az: azure.account }).account('az');

export function teardown(
  azure: LabAzure,
  aks: LabAks,
  given: Partial<CloudScope> = {},
  cloud?: Cloud,
) {
  return driveCloud(async () => cloud ?? cloudOf(azure, aks), given);
}
