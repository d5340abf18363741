import { EC2 } from '@aws-sdk/client-ec2';
import { EKS } from '@aws-sdk/client-eks';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { Route53 } from '@aws-sdk/client-route-53';
import { LAB_ACCOUNT, LAB_AWS_ENV } from '../moto.ts';

export type LabClients = ReturnType<typeof labClients>;

/** moto picks the account by the access key, and checks no signature. */
export function labClients(endpoint: string, accessKeyId = LAB_AWS_ENV.AWS_ACCESS_KEY_ID) {
  const credentials = { accessKeyId, secretAccessKey: LAB_AWS_ENV.AWS_SECRET_ACCESS_KEY };
  const config = { endpoint, region: LAB_ACCOUNT.region, credentials };
  return {
    ec2: new EC2(config),
    eks: new EKS(config),
    elb: new ElasticLoadBalancing(config),
    elbv2: new ElasticLoadBalancingV2(config),
    route53: new Route53(config),
  };
}

export function tagList(tags: Record<string, string>) {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}
