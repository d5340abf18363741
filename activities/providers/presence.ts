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

/** Zones are listed whole, so the listing answers for every record in them. */
export function recordExists(
  { account, name, cloudId, uid }: Resource,
  records: DnsRecord[],
  settings: DnsSettings,
): boolean | undefined {
  if (account !== settings.account) return undefined;
  // An edit can give a record another uid, but it has not been deleted.
  if (records.some(({ resource }) => (resource.cloudId ?? resource.uid) === (cloudId ?? uid)))
    return true;
  const [host] = name.split(' ');
  const zones = new Set([...settings.zones, ...records.map(({ zone }) => zone)]);
  return [...zones].some((zone) => `.${host}`.endsWith(`.${zone}`)) ? false : undefined;
}
