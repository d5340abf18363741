// Only this file and tagged/clients.ts load the SDK.
import * as ec2 from '@aws-sdk/client-ec2';
import * as eks from '@aws-sdk/client-eks';
import * as elb from '@aws-sdk/client-elastic-load-balancing';
import * as elbv2 from '@aws-sdk/client-elastic-load-balancing-v2';
import * as route53 from '@aws-sdk/client-route-53';
import { STS } from '@aws-sdk/client-sts';
import { fromNodeProviderChain, fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { withinBudget } from '../budget.ts';
import { AccountRequests, NoAnswer } from '../requests.ts';
import { budgetFor } from './budgets.ts';
import type { AwsAccount } from './settings.ts';
import { messageOf, Refused } from '../../../model/errors.ts';

export type Aws = ReturnType<typeof connectAws>;

/** It runs inside the SDK's retry loop, so a request that is backing off holds no place. */
class BoundedHandler extends NodeHttpHandler {
  readonly #requests: AccountRequests;
  readonly #service: string;
  readonly #account: AwsAccount;

  constructor(requests: AccountRequests, service: string, account: AwsAccount) {
    super({ socketTimeout: 60_000, httpsAgent: { proxyEnv: process.env } });
    this.#requests = requests;
    this.#service = service;
    this.#account = account;
  }

  override handle(...[request, options]: Parameters<NodeHttpHandler['handle']>) {
    const caller = options?.abortSignal as AbortSignal | undefined;
    const send = () =>
      this.#requests.send(`AWS ${this.#service}`, caller, (abortSignal) =>
        super.handle(request, { ...options, abortSignal }),
      );
    const budget = budgetFor(this.#account, this.#service, request);
    return budget ? withinBudget(budget, caller, send) : send();
  }
}

export function connectAws(name: string, account: AwsAccount) {
  const { region, endpoint, roleArn, accountId } = account;
  const requests = new AccountRequests(name);
  const transport = (service: string) => ({
    region,
    endpoint,
    // The SDK backs off with jitter on throttling, 5xx replies and broken connections.
    maxAttempts: 8,
    requestHandler: new BoundedHandler(requests, service, account),
  });
  const toSts = transport('STS');
  const chain = fromNodeProviderChain({
    clientConfig: { region, requestHandler: toSts.requestHandler },
  });
  const sts = namingCalls(
    new STS({
      ...toSts,
      credentials: roleArn
        ? fromTemporaryCredentials({
            masterCredentials: chain,
            params: { RoleArn: roleArn, RoleSessionName: 'unwind' },
            clientConfig: toSts,
          })
        : chain,
    }),
    name,
  );
  // Every client signs with the same cached credentials, which are the ones that get verified.
  const client = <T>(Client: new (config: object) => T, service: string, more: object = {}): T =>
    namingCalls(
      new Client({ ...transport(service), credentials: sts.config.credentials, ...more }),
      name,
    );
  const clients = {
    sts,
    ec2: client(ec2.EC2, 'EC2'),
    eks: client(eks.EKS, 'EKS'),
    elb: client(elb.ElasticLoadBalancing, 'Elastic Load Balancing'),
    elbv2: client(elbv2.ElasticLoadBalancingV2, 'Elastic Load Balancing'),
    route53: client(route53.Route53, 'Route 53'),
  };

  let verifiedKey: string | undefined;
  const aws = {
    name,
    account,
    ...clients,
    /** Makes a client for another service or region, under the account's limits. */
    client,
    /** The SDK's paginators. Other files take them from here, so that importing those loads no SDK. */
    sdk: { ec2, eks, elb, elbv2, route53 },
    /** Throws Refused unless the credentials are the configured account's. */
    async verify(abortSignal: AbortSignal): Promise<void> {
      const { accessKeyId } = await sts.config.credentials();
      const caller = await sts.getCallerIdentity({}, { abortSignal });
      if (caller.Account !== accountId) {
        throw new Refused(
          `The credentials for the account ${name} belong to ${caller.Account}, but its accountId is ${accountId}`,
        );
      }
      verifiedKey = accessKeyId;
    },
    async ensureVerified(abortSignal: AbortSignal): Promise<void> {
      abortSignal.throwIfAborted();
      const { accessKeyId } = await sts.config.credentials();
      if (accessKeyId !== verifiedKey) await aws.verify(abortSignal);
    },
  };
  return aws;
}

function namingCalls<T>(client: T, account: string): T {
  (client as STS).middlewareStack.add(
    (next, { commandName = '' }) =>
      (args) =>
        next(args).catch((error: unknown) => {
          throw inContext(
            error,
            `${commandName.replace(/Command$/, '')} in the account ${account}`,
          );
        }),
    { step: 'initialize' },
  );
  return client;
}

/** The SDK's messages seldom say which call failed. The error's name, its code, is kept. */
function inContext(error: unknown, call: string): Error {
  if (error instanceof NoAnswer) return error;
  const { name = 'Error', Code } = error as { name?: string; Code?: string };
  const message = `AWS ${call} failed (${name}): ${messageOf(error)}`;
  return Object.assign(new Error(message, { cause: error }), { name, Code });
}
