import { parseArn } from '../../../activities/providers/aws/arn.ts';
import { createClouds } from '../../../activities/providers/clouds.ts';
import { findTagged } from '../../../activities/providers/tagged.ts';
import { groupId } from '../../../infra/lab/azure/store.ts';
import { outcomeOfTagged } from '../../../model/cloud/tagged/outcome.ts';
import { sortTagged } from '../../../model/cloud/tagged/resources.ts';
import { Ledger } from '../../../model/execution/ledger.ts';
import { azureTest, signal } from '../../support/azure-driver.ts';

const TAG = { key: 'environment', value: 'pr-1' };
const resource = (name) => ({ system: 'aws', kind: 'ec2:volume', name, uid: `arn/${name}` });
const tagged = (name, state = 'exists', more = {}) => ({
  resource: resource(name),
  state,
  aliases: [name],
  ...more,
});
const states = ({ resources }) => resources.map((it) => `${it.resource.name} ${it.state}`);

test.each([
  ['arn:aws:s3:::uploads', 's3:bucket', 'uploads'],
  ['arn:aws:s3:us-east-1:1:accesspoint/web', 's3:accesspoint', 'web'],
  ['arn:aws:sqs:us-east-1:1:jobs.fifo', 'sqs:queue', 'jobs.fifo'],
  ['arn:aws:rds:us-east-1:1:snapshot:rds:db-2026', 'rds:snapshot', 'rds:db-2026'],
  ['arn:aws:logs:us-east-1:1:log-group:/aws/lambda/web', 'logs:log-group', '/aws/lambda/web'],
  ['arn:aws:apigateway:us-east-1::/restapis/a1', 'apigateway:restapis', 'a1'],
  ['arn:aws-cn:codecommit:cn-north-1:1:shop', 'codecommit', 'shop'],
])('%s is a %s named %s', (arn, type, id) => {
  expect(parseArn(arn)).toMatchObject({ type, id });
});

describe('beside what the teardown knows by other means', () => {
  const finding = (uid, decision, more = {}) => ({
    resource: { ...resource(uid), uid },
    decision,
    ...more,
  });
  const left = (resources, findings, ledger = new Ledger()) =>
    sortTagged(resources, TAG, { findings, ledger }).left.map((it) => it.resource.name);

  test('what is deleted or kept on purpose is not a leftover, but what lacks proof is', () => {
    const findings = [
      finding('deleted', 'delete', { contents: [{ uid: 'INSIDE#stamp' }] }),
      finding('retained', 'keep', { retained: true }),
      finding('used', 'keep', { memo: { keptForUser: 'true' } }),
      finding('unproven', 'keep'),
    ];
    const all = ['deleted', 'inside', 'retained', 'used', 'unproven', 'deleted2'];
    expect(
      left(
        all.map((name) => tagged(name)),
        findings,
      ),
    ).toEqual(['unproven', 'deleted2']);
  });

  test('what was proven gone is stale, unless a read shows that it has been made again', () => {
    const seen = [resource('stale'), resource('again')];
    const ledger = new Ledger([{ at: 1, seen, gone: seen.map(({ uid }) => uid) }]);
    expect(left([tagged('stale', 'unconfirmed'), tagged('again')], [], ledger)).toEqual(['again']);
  });
});

describe('the wait at the end', () => {
  const outcome = (state, waitedMs, more = {}) =>
    outcomeOfTagged({
      tag: TAG,
      left: [tagged('data', state)],
      denied: [],
      waitedMs,
      finalizerTimeoutMs: 300_000,
      giveUpMs: 3_600_000,
      ...more,
    });

  test.each([
    ['exists', 10_000, '1 resource tagged environment=pr-1 is left: ec2:volume data.'],
    ['deleting', 3_600_000, '1 resource tagged environment=pr-1 is left: ec2:volume data.'],
    ['unconfirmed', 30_000, expect.stringContaining('could not be read by id: ec2:volume data')],
  ])('for what is in the state %s lasts %i ms', (state, limit, message) => {
    expect(outcome(state, limit - 1)).toMatchObject({
      state: 'running',
      message: expect.stringContaining('ec2:volume data'),
      waitFor: { deadlineMs: 1 },
    });
    expect(outcome(state, limit)).toEqual({ ending: 'incomplete', message });
  });

  test('lets a teardown complete only if nothing is left and nothing was denied', () => {
    expect(outcome('exists', 0, { left: [] })).toBeUndefined();
    expect(outcome('exists', 0, { left: [], denied: ['No.'] })?.ending).toBe('incomplete');
  });
});

describe('a resource that was found earlier', () => {
  const find = (read, denied = []) =>
    findTagged(
      {
        list: async () => ({ entries: [], denied, notChecked: [] }),
        read,
        valueOf: (tags, key) => tags[key],
        aliasesOf: () => [],
      },
      TAG,
      [resource('data')],
      signal,
    );

  test('is left if it still has the tag, though the listing has dropped it', async () => {
    const read = async () => ({ state: 'exists', tags: { environment: 'pr-1' } });
    expect(states(await find(read))).toEqual(['data exists']);
  });

  const sorted = async (now) =>
    sortTagged((await find(async () => now)).resources, TAG, {
      findings: [],
      ledger: new Ledger(),
    });

  test.each([
    [{ state: 'exists', tags: {} }, 'untagged'],
    [{ state: 'exists' }, 'untagged'],
    [{ state: 'deleting', tags: {} }, 'deleting'],
    [{ state: 'deleting' }, 'deleting'],
  ])('is left if it has only lost its tag, and its service says %j', async (now, state) => {
    expect(await sorted(now)).toMatchObject({ left: [{ state }], kept: [], gone: [] });
  });

  test('is kept if it has been given to another environment', async () => {
    expect(await sorted({ state: 'exists', tags: { environment: 'pr-2' } })).toMatchObject({
      left: [],
      kept: [{ reason: expect.stringContaining('environment=pr-2') }],
    });
  });

  test('is not called gone on the word of the listing alone', async () => {
    expect(await sorted(undefined)).toMatchObject({
      left: [],
      gone: [],
      unlisted: [{ name: 'data' }],
    });
  });

  test('is not called gone because a listing or a read was denied', async () => {
    expect(states(await find(async () => undefined, ['No.']))).toEqual(['data unconfirmed']);
    const { resources } = await find(() => Promise.reject(new Error('No.')));
    expect(resources).toMatchObject([{ state: 'unconfirmed', detail: 'No.' }]);
  });
});

describe('on Azure', () => {
  const TYPE = 'Microsoft.Storage/storageAccounts';
  const storage = (name, tags, provisioningState = 'Succeeded') => ({
    id: `${groupId('data')}/providers/${TYPE}/${name}`,
    name,
    type: TYPE,
    tags,
    properties: { provisioningState },
  });
  const group = (name, tags) => ({
    id: groupId(name),
    name,
    type: 'Microsoft.Resources/resourceGroups',
    tags,
    properties: {},
  });
  async function find(azure, tag = TAG) {
    const search = await createClouds({ az: azure.account }).tagSearch({ account: 'az' }, signal);
    return findTagged(search, tag, [], signal);
  }

  azureTest('a name matches in any case, a value exactly, and no stale entry', async (azure) => {
    azure.put(group('data'));
    azure.put(group('pr-1', { Environment: 'pr-1' }));
    azure.put(group('upper', { environment: 'PR-1' }));
    azure.put(storage('a', { environment: 'pr-1' }));
    azure.put(storage('b', { ENVIRONMENT: 'pr-1', 'unwind-retain': 'true' }));
    azure.put(storage('c', { environment: 'pr-1' }, 'Deleting'));
    azure.put(storage('longer', { environment: 'pr-10' }));
    azure.put(storage('upper', { environment: 'PR-1' }));
    azure.listings.stale.push(storage('stale', { environment: 'pr-1' }));

    const found = await find(azure);

    expect(states(found)).toEqual([
      'data/a exists',
      'data/b exists',
      'data/c deleting',
      'pr-1 exists',
    ]);
    expect(found.notChecked).toEqual([]);
    const { kept } = sortTagged(found.resources, TAG, { findings: [], ledger: new Ledger() });
    expect(kept.map(({ name }) => name)).toEqual(['data/b']);
    expect(azure.writes()).toEqual([]);
  });

  azureTest("a tag's name stays text in the filter", async (azure) => {
    azure.put(group('data'));
    azure.put(storage('a', { "acme-team's env": 'pr-1' }));
    const found = await find(azure, { key: "acme/team's env", value: 'pr-1' });
    expect(states(found)).toEqual(['data/a exists']);
  });

  azureTest('what may not be listed or read is never taken to be absent', async (azure) => {
    azure.put(group('data'));
    azure.put(storage('a', { environment: 'pr-1' }));
    const denial = { status: 403, code: 'AuthorizationFailed' };

    azure.inject({ path: `${TYPE}/a`, ...denial });
    expect(states(await find(azure))).toEqual(['data/a unconfirmed']);

    azure.listings.actions = ['Microsoft.Network/*'];
    expect((await find(azure)).notChecked).toEqual([expect.stringContaining('lacks */read')]);

    azure.inject({ path: '/data/resources', ...denial });
    expect((await find(azure)).denied).toEqual([expect.stringContaining('AuthorizationFailed')]);
  });
});
