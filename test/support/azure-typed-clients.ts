// Runs Azure's generated clients against the stand-in, and prints what they made of it. It is a
// program of its own because Jest takes far longer than Node to load them.
import { readFileSync } from 'node:fs';
import { ComputeManagementClient } from '@azure/arm-compute';
import { DnsManagementClient } from '@azure/arm-dns';
import { ManagementLockClient } from '@azure/arm-locks';
import { NetworkManagementClient } from '@azure/arm-network';
import { ResourceManagementClient } from '@azure/arm-resources';
import { azureCredential } from '../../activities/providers/azure/credential.ts';
import { startAzure } from '../../infra/lab/azure/index.ts';
import { service } from './azure-scope.ts';

const azure = await startAzure();
Object.assign(process.env, azure.env);
const { endpoint, subscriptionId, caFile } = azure.account;
const scopes = [`${endpoint}/.default`];
const tlsOptions = { ca: readFileSync(caFile) };
const options = { endpoint, tlsOptions, credentials: { scopes }, credentialScopes: scopes };
const args = [azureCredential(azure.account), subscriptionId, options] as const;
const network = new NetworkManagementClient(...args);
const compute = new ComputeManagementClient(...args);
const dns = new DnsManagementClient(...args);

const aks = azure.seed.aks('preview');
const group = aks.nodeGroup;
const ip = `kubernetes-${aks.service(service('pr-1')).prefix}`;
azure.seed.disk(group, 'busy', { attached: true });
azure.seed.lock(azure.seed.disk(group, 'locked'));
azure.seed.zone('example.com').record('@', 'TXT', 'hello');

const refusal = (call: PromiseLike<unknown>) =>
  call.then(
    () => 'accepted',
    (error) => `${error.statusCode} ${error.code}`,
  );
const balancer = await network.loadBalancers.get(group, 'kubernetes');
const put = (change: object, etag = balancer.etag ?? '') =>
  network.loadBalancers.createOrUpdate(
    group,
    'kubernetes',
    { ...balancer, ...change },
    {
      requestOptions: { headers: { 'if-match': etag } },
    },
  );
const busy = await compute.disks.get(group, 'busy');
const address = await network.publicIPAddresses.get(group, ip);
const locks = new ManagementLockClient(...args).managementLocks.listAtSubscriptionLevel();
const contents = new ResourceManagementClient(...args).resources.listByResourceGroup(group);

const seen = {
  identities: [busy.uniqueId, address.resourceGuid, balancer.resourceGuid].map((id) => typeof id),
  heldBy: address.ipConfiguration?.id === balancer.frontendIPConfigurations?.[1]?.id,
  diskState: busy.diskState,
  locks: (await Array.fromAsync(locks)).map(({ level }) => level),
  contents: (await Array.fromAsync(contents)).length,
  texts: (await Array.fromAsync(dns.recordSets.listByDnsZone('dns', 'example.com'))).flatMap(
    ({ txtRecords = [] }) => txtRecords,
  ),
  attachedIp: await refusal(network.publicIPAddresses.delete(group, ip)),
  attachedDisk: await refusal(compute.disks.delete(group, 'busy')),
  lockedDisk: await refusal(compute.disks.delete(group, 'locked')),
  staleBalancer: await refusal(put({}, 'stale')),
  danglingProbe: await refusal(put({ probes: [] })),
  staleRecord: await refusal(
    dns.recordSets.delete('dns', 'example.com', '@', 'TXT', { ifMatch: 'x' }),
  ),
};
console.log(JSON.stringify(seen));
await azure.stop();
