// The SDKs that only `cloud.environmentTag` needs. They are loaded when it is first used.
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { ECS } from '@aws-sdk/client-ecs';
import { EKS } from '@aws-sdk/client-eks';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ElastiCache } from '@aws-sdk/client-elasticache';
import { KMS } from '@aws-sdk/client-kms';
import { Lambda } from '@aws-sdk/client-lambda';
import { RDS } from '@aws-sdk/client-rds';
import {
  paginateGetResources,
  ResourceGroupsTaggingAPI,
  type TagFilter,
} from '@aws-sdk/client-resource-groups-tagging-api';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import type { AwsCall } from '../call.ts';
import type { Aws } from '../connection.ts';

export type RegionClients = ReturnType<typeof connect>;

const connected = new WeakMap<Aws, Map<string, RegionClients>>();

export function clientsIn(aws: Aws, region: string): RegionClients {
  const regions = connected.get(aws) ?? new Map<string, RegionClients>();
  const clients = regions.get(region) ?? connect(aws, region);
  connected.set(aws, regions.set(region, clients));
  return clients;
}

function connect({ client, route53, account }: Aws, region: string) {
  const tagging = client(ResourceGroupsTaggingAPI, 'Resource Groups Tagging', { region });
  return {
    dynamodb: client(DynamoDB, 'DynamoDB', { region }),
    ec2: client(EC2, 'EC2', { region }),
    ecs: client(ECS, 'ECS', { region }),
    eks: client(EKS, 'EKS', { region }),
    elasticache: client(ElastiCache, 'ElastiCache', { region }),
    elb: client(ElasticLoadBalancing, 'Elastic Load Balancing', { region }),
    elbv2: client(ElasticLoadBalancingV2, 'Elastic Load Balancing', { region }),
    kms: client(KMS, 'KMS', { region }),
    lambda: client(Lambda, 'Lambda', { region }),
    logs: client(CloudWatchLogs, 'CloudWatch Logs', { region }),
    rds: client(RDS, 'RDS', { region }),
    route53,
    s3: client(S3, 'S3', { region, forcePathStyle: !!account.endpoint }),
    secretsmanager: client(SecretsManager, 'Secrets Manager', { region }),
    sns: client(SNS, 'SNS', { region }),
    // Otherwise the SDK sends each request to the host in the queue's URL.
    sqs: client(SQS, 'SQS', { region, useQueueUrlAsEndpoint: false }),
    taggedPages: (filter: TagFilter, options: AwsCall['options']) =>
      paginateGetResources({ client: tagging, pageSize: 100 }, { TagFilters: [filter] }, options),
  };
}
