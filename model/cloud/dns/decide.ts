// Joins a cloud's findings with the records of any DNS service.
import type { DnsSettings } from '../../config/dns.ts';
import type { CloudFinding, CloudScope, DnsRecord } from '../findings.ts';
import type { CloudListing } from '../near-matches.ts';
import { recall } from '../scope.ts';
import { holdBalancers, orderBalancers } from './balancers.ts';
import { sourceOf, type Labels } from './labels.ts';
import { dnsListing } from './listing.ts';
import { ruleOnOwnership } from './ownership-records.ts';
import { publisherOf } from './publishers.ts';
import { ruleOnRecord, type DnsContext } from './records.ts';
import { readRegistry, type RegistryOptions } from './registry.ts';

export interface DnsDecisions {
  /** The cloud's findings, now ordered after their names, and the DNS findings. */
  findings: CloudFinding[];
  /** For each DNS finding that is deleted, by uid: its record, then what goes in the same batch. */
  batches: Map<string, DnsRecord[]>;
  listing?: CloudListing;
}

export function decideDns(
  records: DnsRecord[],
  cloud: CloudFinding[],
  scope: CloudScope,
  settings: DnsSettings,
  { decrypt, listing }: { decrypt?: RegistryOptions['decrypt']; listing?: CloudListing } = {},
): DnsDecisions {
  // A cluster that may not be deleted, such as a replacement, still answers to this owner id.
  if (
    cloud.some(({ resource, decision }) => resource.kind === 'Cluster' && decision === 'refuse')
  ) {
    return { findings: cloud, batches: new Map() };
  }
  const { entries, ownerships } = readRegistry(records, {
    naming: settings,
    ownerId: settings.ownerId,
    decrypt,
    corroborates: (record, labels) => corroborates(record, labels, scope),
  });
  const rule = (at: DnsContext) =>
    entries.map((entry) => ({ ...entry, ruling: ruleOnRecord(entry, at) }));
  const rulingsOf = (ruled: typeof draft) => ruled.flatMap(({ ruling }) => ruling ?? []);

  // A record can keep a balancer, and that changes the case of every other record that points at it.
  const draft = rule({ ...contextFor(cloud, scope, settings.ownerId), listing });
  const settled = holdBalancers(cloud, rulingsOf(draft));
  const at = { ...contextFor(settled, scope, settings.ownerId), listing };
  const decided = settled === cloud ? draft : rule(at);
  const rulings = rulingsOf(decided);
  const findings = [...orderBalancers(settled, rulings), ...rulings.map((it) => it.finding)];
  const batches = new Map<string, DnsRecord[]>();
  for (const { record, ruling } of decided) {
    if (ruling?.finding.decision === 'delete') batches.set(record.resource.uid, [record]);
  }

  const described = Map.groupBy(
    decided.flatMap((entry) => entry.ownerships.map((ownership) => ({ ownership, entry }))),
    ({ ownership }) => ownership,
  );
  for (const ownership of ownerships) {
    const subjects = (described.get(ownership) ?? []).map(({ entry }) => entry.ruling?.finding);
    const found = ruleOnOwnership(ownership, subjects, at);
    if (!found) continue;
    findings.push(found);
    if (found.decision !== 'delete') continue;
    batches.set(found.resource.uid, [ownership.record]);
    const [only, ...others] = subjects;
    if (only && others.length === 0) batches.get(only.resource.uid)?.push(ownership.record);
  }
  return { findings, batches, listing: dnsListing(entries, settings.ownerId) };
}

function contextFor(cloud: CloudFinding[], scope: CloudScope, ownerId: string): DnsContext {
  const present = new Set(cloud.map(({ resource }) => resource.uid));
  const gone = scope.remembered.filter(
    (it) => it.decision === 'delete' && !present.has(it.resource.uid),
  );
  const lifts = cloud.filter(({ needs }) => needs?.kind === 'lift-protection');
  return {
    ownerId,
    scope,
    balancers: [...cloud, ...gone].filter(({ addresses }) => addresses?.length),
    lifts: new Set(lifts.map(({ resource }) => resource.uid)),
  };
}

function corroborates(record: DnsRecord, labels: Labels, scope: CloudScope): boolean {
  const source = sourceOf(labels);
  if (!source) return false;
  const madeFor = ({ owners }: CloudFinding) =>
    owners.some(({ namespace, name }) => namespace === source.namespace && name === source.name);
  const earlier = recall(scope, record.resource.uid);
  return (
    publisherOf(scope, source)?.hostnames.includes(record.name) === true ||
    (earlier?.decision === 'delete' && !earlier.needs && madeFor(earlier))
  );
}
