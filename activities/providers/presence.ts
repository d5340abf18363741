// A resource that drops out of a listing may only have been retagged, so it is asked for by its id.
import type { CloudFinding, DnsRecord } from '../../model/cloud/findings.ts';
import { uidsIn } from '../../model/cloud/scope.ts';
import type { DnsSettings } from '../../model/config/dns.ts';
import { describe, type Resource } from '../../model/resource.ts';

export interface Presence {
  /** The uids of the tracked resources that exist. */
  alive: Set<string>;
  /** The uids of those that their provider reported absent. A uid in neither set is unknown. */
  absent: Set<string>;
}

/** `exists` gives undefined when it cannot tell. It is not asked about what has a finding. */
export async function checkPresence(
  tracked: Resource[],
  findings: CloudFinding[],
  exists: (resource: Resource) => Promise<boolean | undefined>,
): Promise<Presence & { notChecked: string[] }> {
  const found = new Set(findings.flatMap(uidsIn));
  const answers = await Promise.all(tracked.map(async (it) => found.has(it.uid) || exists(it)));
  const answered = (answer?: boolean) => tracked.filter((_, at) => answers[at] === answer);
  return {
    alive: new Set(answered(true).map(({ uid }) => uid)),
    absent: new Set(answered(false).map(({ uid }) => uid)),
    notChecked: answered(undefined).map(
      (it) =>
        `Whether ${describe(it)} still exists: the account ${it.account} could not be asked about it.`,
    ),
  };
}

/** Notes each record's zone on its finding, since its name also fits that zone's parents. */
export function withZones(findings: CloudFinding[], records: DnsRecord[]): CloudFinding[] {
  const byUid = new Map(records.map((record) => [record.resource.uid, record]));
  return findings.map((finding) => {
    const record = byUid.get(finding.resource.uid);
    if (!record) return finding;
    const { zone, zoneId = zone } = record;
    return { ...finding, memo: { ...finding.memo, zone, zoneId } };
  });
}

/** Zones are listed whole, so the listing answers for every record in them. */
export function recordExists(
  { account, name, cloudId, uid }: Resource,
  records: DnsRecord[],
  settings: DnsSettings,
  { zone, zoneId }: Record<string, string> = {},
): boolean | undefined {
  if (account !== settings.account) return undefined;
  // An edit can give a record another uid, but it has not been deleted.
  if (records.some(({ resource }) => (resource.cloudId ?? resource.uid) === (cloudId ?? uid)))
    return true;
  if (zone) {
    // A public and a private zone can share a name.
    const listed = records.filter((it) => it.zone === zone);
    const wasListed =
      listed.length > 0
        ? listed.some((it) => (it.zoneId ?? zone) === zoneId)
        : settings.zones.includes(zone);
    return wasListed ? false : undefined;
  }
  // A finding of 0.1.0 has no memo of its zone.
  const [host] = name.split(' ');
  const zones = new Set([...settings.zones, ...records.map(({ zone }) => zone)]);
  return [...zones].some((it) => `.${host}`.endsWith(`.${it}`)) ? false : undefined;
}
