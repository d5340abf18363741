import { CannotTell } from '../../../model/errors.ts';
import { kubeconfigFor } from '../kubeconfig.ts';
import type { ManagedCluster } from '../provider.ts';
import { arnOf } from './arn.ts';
import { verifiedCall, type AwsCall } from './call.ts';
import type { Aws } from './connection.ts';
import { readCluster } from './resources/cluster.ts';
import type { AwsCloudSettings } from './settings.ts';

export function managedCluster(
  aws: Aws,
  { clusterName: name, vpcId }: AwsCloudSettings,
): ManagedCluster {
  const { accountId, region } = aws.account;
  const place = `account ${accountId}, region ${region}`;
  return {
    async status(signal) {
      const session = await verifiedCall(aws, signal);
      const cluster = await readCluster(session, name);
      if (!cluster) {
        // In the wrong region every cluster looks gone. Its VPC is the only witness to the region.
        if (vpcId && !(await hasVpc(session, vpcId))) {
          throw new CannotTell(
            `Neither the cluster ${name} nor ${vpcId} is in ${place}, so the region may be wrong`,
          );
        }
        const evidence = `EKS has no cluster named ${name} in ${place}.`;
        return { state: 'gone', cloudId: arnOf(aws, 'eks', `cluster/${name}`), evidence };
      }
      const { id: cloudId, uid: identity, status, server, createdAt, tags } = cluster;
      const deleting = status === 'DELETING';
      return { state: 'exists', cloudId, identity, status, deleting, server, createdAt, tags };
    },
    async kubeconfig(signal) {
      const cluster = await readCluster(await verifiedCall(aws, signal), name);
      if (!cluster) throw new Error(`EKS has no cluster named ${name} in ${place}`);
      const { server, authority, status } = cluster;
      if (!server) throw new Error(`The cluster ${name} is ${status}, and has no API server`);
      const token = await presignToken(aws, name);
      return kubeconfigFor(name, { server, 'certificate-authority-data': authority }, { token });
    },
  };
}

async function hasVpc({ aws, options }: AwsCall, vpcId: string): Promise<boolean> {
  const Filters = [{ Name: 'vpc-id', Values: [vpcId] }];
  return Boolean((await aws.ec2.describeVpcs({ Filters }, options)).Vpcs?.length);
}

const TOKEN_LIFE_MS = 15 * 60_000;

/** EKS takes a presigned GetCallerIdentity URL as a bearer token. Signing it sends nothing. */
async function presignToken({ sts, account }: Aws, clusterName: string): Promise<string> {
  // A token dies with the credentials that signed it.
  const { expiration } = await sts.config.credentials();
  if (expiration && expiration.getTime() - Date.now() < TOKEN_LIFE_MS) {
    await sts.config.credentials({ forceRefresh: true });
  }
  const { hostname } = sts.config.endpointProvider({ Region: account.region }).url;
  const signer = await sts.config.signer();
  if (!('presign' in signer)) throw new Error('The AWS SDK cannot presign requests');
  const { query } = await (signer as unknown as Presigner).presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': clusterName },
    },
    // The figure that the AWS CLI sends. EKS allows 15 minutes whatever it says.
    { expiresIn: 60 },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query).toString()}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}

interface Presigner {
  presign(request: object, options: object): Promise<{ query: Record<string, string> }>;
}
