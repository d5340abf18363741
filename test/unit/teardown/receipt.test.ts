import { Ledger } from '../../../model/execution/ledger.ts';
import { buildReceipt } from '../../../model/execution/receipt.ts';

const resource = (kind, uid = kind) => ({ system: 'azure', kind, name: uid, uid });
const finding = (of, more = {}) => ({ resource: of, decision: 'delete', after: [], ...more });
const deletion = (target) => ({ id: `delete:${target.uid}`, type: 'delete', target });

function receiptOf(entries, summary = {}, steps = []) {
  return buildReceipt({
    request: { spec: {} },
    ending: { state: 'incomplete', message: 'It stopped.' },
    ledger: new Ledger(entries.map((entry) => ({ at: 1, ...entry }))),
    findings: { cluster: {}, kept: [], recreated: [], notChecked: [], refusals: [], ...summary },
    steps,
    approvals: [],
    undone: new Map(),
  });
}

test('Unwind is credited with what went in its own requests, and with nothing else', () => {
  const [rules, probe] = [resource('LoadBalancerRules'), resource('LoadBalancerProbe')];
  const [ours, theirs] = ['ours', 'theirs'].map((uid) => resource('DnsRecord', uid));
  const ownership = ({ uid }) =>
    finding(resource('DnsOwnershipRecord', `txt-${uid}`), { after: [{ uid }] });
  const findings = [finding(rules, { contents: [probe] }), ownership(ours), ownership(theirs)];
  const seen = [ours, theirs, probe, ...findings.map((it) => it.resource)];

  const { deleted } = receiptOf([
    { seen, findings, acts: [deletion(rules), deletion(ours)] },
    { gone: seen.map(({ uid }) => uid) },
  ]);

  expect(deleted).toHaveLength(6);
  expect(deleted.filter(({ by }) => by === 'controller')).toMatchObject([
    { uid: 'theirs' },
    { uid: 'txt-theirs' },
  ]);
});

test("what is left because of a refusal has the refusal's reason, not an older wait's", () => {
  const disk = resource('Disk');
  const refusals = [{ target: disk, reason: 'It is tagged unwind-protect.' }];
  const steps = [{ target: disk, state: 'awaiting-approval', note: 'Waiting for a person.' }];
  expect(receiptOf([{ seen: [disk] }], { refusals }, steps).leftBehind).toMatchObject([
    { reason: 'It is tagged unwind-protect.' },
  ]);
});

test('something kept stops being tracked once it is to be deleted, but not when it just goes', () => {
  const [released, lost] = ['released', 'lost'].map((uid) => resource('Disk', uid));
  const ledger = new Ledger([
    { at: 1, spared: [released, lost] },
    { at: 2, seen: [released, lost], gone: ['lost'] },
  ]);
  expect([...ledger.spared.keys()]).toEqual(['lost']);
});
