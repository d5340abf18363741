// Zones and records, with the checks that Cloudflare makes before it stores one.
import { randomBytes } from 'node:crypto';
import { domainToASCII } from 'node:url';
import { Refusal } from '../json-api.ts';

export interface RecordInput {
  name: string;
  type: string;
  content?: string;
  data?: Record<string, string | number>;
  ttl?: number;
  proxied?: boolean;
  priority?: number;
  comment?: string | null;
  tags?: string[];
  settings?: object;
}

export interface StoredRecord extends RecordInput {
  id: string;
  content: string;
  proxiable: boolean;
  meta: { read_only?: boolean };
  created_on: string;
  modified_on: string;
}

export interface StoredZone {
  id: string;
  name: string;
  records: StoredRecord[];
}

export const newId = () => randomBytes(16).toString('hex');

export const normalized = (name: string) => domainToASCII(name.replace(/\.$/, ''));

const PROXIABLE = ['A', 'AAAA', 'CNAME'];
/** The fields of `data`, in the order in which `content` shows them. */
const STRUCTURED: Record<string, string[]> = {
  SRV: ['weight', 'port', 'target'],
  CAA: ['flags', 'tag', 'value'],
};
const WRITABLE = /^(name|type|content|data|ttl|proxied|priority|comment|tags|settings)$/;

const invalid = (code: number, message: string) => new Refusal(400, String(code), message);

export function createRecord(zone: StoredZone, input: RecordInput): StoredRecord {
  const { type, data, ttl = 1, proxied = false } = input;
  const unknown = Object.keys(input).find((key) => !WRITABLE.test(key));
  if (unknown) throw invalid(9207, `Request body is invalid: ${unknown} cannot be set.`);
  const fields = STRUCTURED[type];
  const content = fields ? data && fields.map((key) => data[key]).join(' ') : input.content;
  if (!content) throw invalid(9101, `${fields ? 'data' : 'content'} is a required field.`);
  if (type === 'MX' && input.priority === undefined)
    throw invalid(9100, 'priority is a required field.');
  if (ttl !== 1 && (ttl < 60 || ttl > 86_400))
    throw invalid(9021, 'TTL must be between 60 and 86400 seconds, or 1 for Automatic.');
  if (proxied && !PROXIABLE.includes(type))
    throw invalid(9004, 'This record type cannot be proxied.');

  const given = normalized(input.name);
  const name = `.${given}`.endsWith(`.${zone.name}`) ? given : `${given}.${zone.name}`;
  for (const other of zone.records.filter((it) => it.name === name)) {
    const types = [type, other.type];
    if (other.type === type && other.content === content)
      throw invalid(81_058, 'An identical record already exists.');
    if (types.includes('CNAME') && types.every((it) => PROXIABLE.includes(it)))
      throw invalid(81_053, 'An A, AAAA, or CNAME record with that host already exists.');
    if (types.includes('NS') && type !== other.type)
      throw invalid(81_056, 'NS records with that host already exist.');
  }
  const now = new Date().toISOString();
  const record = {
    comment: null,
    tags: [],
    settings: {},
    ...input,
    id: newId(),
    name,
    content,
    proxied,
    proxiable: PROXIABLE.includes(type),
    ttl: proxied ? 1 : ttl,
    meta: {},
    created_on: now,
    modified_on: now,
  };
  zone.records.push(record);
  return record;
}

export function findRecord(zone: StoredZone, id: string): StoredRecord {
  const record = zone.records.find((it) => it.id === id);
  if (!record) throw new Refusal(404, '81044', 'Record does not exist.');
  return record;
}

export function deleteRecord(zone: StoredZone, id: string): StoredRecord {
  const record = findRecord(zone, id);
  if (record.meta.read_only)
    throw invalid(
      1043,
      'Unable to edit this record because this has been configured as read only.',
    );
  zone.records = zone.records.filter((it) => it !== record);
  return record;
}

/** One transaction, deletes first. */
export function applyBatch(
  zone: StoredZone,
  { deletes = [], posts = [] }: { deletes?: { id: string }[]; posts?: RecordInput[] },
) {
  if (deletes.length + posts.length > 200)
    throw invalid(1004, 'A batch may hold at most 200 changes on this plan.');
  const draft = { ...zone, records: [...zone.records] };
  const result = {
    deletes: deletes.map(({ id }) => deleteRecord(draft, id)),
    posts: posts.map((input) => createRecord(draft, input)),
  };
  zone.records = draft.records;
  return result;
}
