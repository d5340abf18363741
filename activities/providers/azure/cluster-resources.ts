import { existsInAzure } from './resources/group-contents.ts';
import { azureListing } from './ownership/near-matches.ts';
import { readDisks } from './resources/disk.ts';
import { readNetwork } from './resources/public-ip.ts';
import { underLocks } from './ownership/locks.ts';
import { replacement, stamped } from './ownership/replacement.ts';
import type { CloudFinding, CloudScope } from '../../../model/cloud/findings.ts';
import type { AzureAccount } from './settings.ts';
import type { CloudSettings } from '../../../model/config/clusters.ts';
import { Refused } from '../../../model/errors.ts';
import { describe } from '../../../model/resource.ts';
import type { CloudProvider, ManagedCluster } from '../provider.ts';
import { armFor, type Arm } from './arm.ts';
import { KINDS } from './registry.ts';
import { aksKubeconfig } from './kubeconfig.ts';
import { aksName, listLocks, openSession } from './session.ts';
import { aksStatus } from './managed-cluster.ts';

export function azureProvider(
  accountName: string,
  account: AzureAccount,
  settings: CloudSettings,
): CloudProvider {
  const armWith = (signal: AbortSignal) => armFor(accountName, account, signal);
  const managed: ManagedCluster = {
    status: async (signal) => aksStatus(armWith(signal), aksName(settings)),
    kubeconfig: async (signal) => aksKubeconfig(armWith(signal), aksName(settings)),
  };
  return {
    managed: settings.managed === 'aks' ? managed : undefined,
    async survey(scope, surveySignal) {
      const { session, findings } = await findAll(armWith(surveySignal), settings, scope);
      const [network, disks] = await Promise.all([readNetwork(session), readDisks(session)]);
      return {
        findings,
        listings: [azureListing(session.context, session.arm.subscription, network, disks)],
        exists: (resource) => existsInAzure(resource, session),
        async carryOut({ resource }, signal) {
          const finding = findings.find((one) => one.resource.uid === resource.uid);
          const kind = KINDS.find(({ names }) => names.includes(resource.kind));
          if (finding?.decision !== 'delete' || !kind) {
            throw new Refused(`${describe(resource)} is not to be deleted`);
          }
          const arm = armWith(signal);
          const remembered = [...scope.remembered, ...findings];
          const listAgain = () => findAll(arm, settings, { ...scope, remembered });
          return kind.remove(finding, { arm, session, listAgain });
        },
      };
    },
  };
}

async function findAll(arm: Arm, settings: CloudSettings, scope: CloudScope) {
  const session = await openSession(arm, settings, scope);
  const { context, cluster } = session;
  const replaced = replacement(context, cluster);
  if (replaced) return { session, findings: [replaced] };

  let found: CloudFinding[] = [];
  for (const kind of KINDS) found = await kind.find(session, found);
  const toDelete = found.filter(({ decision }) => decision === 'delete');
  const ids = toDelete.map(({ resource, memo }) => memo?.balancer ?? resource.cloudId);
  const locks = toDelete.length > 0 ? await listLocks(arm, ids) : [];
  return {
    session,
    findings: found.map((one) => underLocks(stamped(context, one, cluster), locks)),
  };
}
