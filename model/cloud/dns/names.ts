// Where external-dns looks for a record's ownership record.
import type { DnsSettings } from '../../config/dns.ts';
import type { DnsRecord } from '../findings.ts';

export type Naming = Pick<DnsSettings, 'txtPrefix' | 'txtSuffix' | 'txtWildcardReplacement'>;

const TEMPLATE = '%{record_type}';
const LOOKS_TYPED = /^(a|aaaa|cname|ns|mx|srv|naptr|ptr|txt)-/;

export interface Candidate {
  name: string;
  /** An untyped name that external-dns would today read as another record's typed one. */
  looksTyped: boolean;
}

/** The possible names, in the order in which they count. */
export function ownershipNames(
  { name, type, alias }: Pick<DnsRecord, 'name' | 'type' | 'alias'>,
  naming: Naming,
): Candidate[] {
  const [prefix = '', suffix = ''] = [naming.txtPrefix, naming.txtSuffix].map((affix) =>
    affix?.toLowerCase(),
  );
  const templated = prefix.includes(TEMPLATE) || suffix.includes(TEMPLATE);
  const [first = '', ...rest] = name.split('.');
  const label = (first === '*' && naming.txtWildcardReplacement?.toLowerCase()) || first;
  const spell = (recordType: string) => {
    const typed = recordType && !templated ? `${recordType}-${label}` : label;
    return [(prefix + typed + suffix).replaceAll(TEMPLATE, recordType), ...rest].join('.');
  };
  const types = type === 'A' && alias ? ['a', 'cname'] : [type.toLowerCase()];
  const names = types.map((it) => ({ name: spell(it), looksTyped: false }));
  // An untyped record predates the other types, so it says nothing of, say, an MX beside it.
  if (templated || !['A', 'CNAME'].includes(type)) return names;
  return [...names, { name: spell(''), looksTyped: LOOKS_TYPED.test(label) }];
}
