import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { resourceOf } from '../../../activities/providers/gcp/ownership/compute.ts';
import { deleteChecked } from '../../../activities/providers/gcp/resource-type.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { Refused } from '../../../model/errors.ts';
import { gcpTest, googleOf } from '../../support/gcp.ts';

const DISKS = 'zones/europe-west1-b/disks';

/** Attempts to delete it, each with the memo of the one before. */
function attemptsAt(gcp, item) {
  const finding = { resource: resourceOf({ account: 'g' }, 'Disk', item), memo: {} };
  return async () => {
    const outcome = await deleteChecked(googleOf(gcp), finding);
    if (outcome === 'done') return outcome;
    Object.assign(finding.memo, outcome.memo);
    return outcome.waiting;
  };
}

gcpTest('a listing has every page, and fails when a zone is left out', async (gcp) => {
  gcp.tuning.pageSize = 2;
  for (const name of 'abcd') gcp.insert(`${DISKS}/${name}`);
  gcp.insert('regions/europe-west1/disks/e');
  const google = googleOf(gcp);
  expect(await google.aggregated('disks')).toHaveLength(5);
  expect(await google.list('compute', `${google.project}/${DISKS}`, 'items')).toHaveLength(4);
  gcp.tuning.unreachable = ['zones/europe-west1-b'];
  await expect(google.aggregated('disks')).rejects.toThrow(/incomplete.*zones\/europe-west1-b/);
});

gcpTest("throttling is waited out, and a denial comes in Google's words", async (gcp) => {
  gcp.inject({ status: 403, code: 'rateLimitExceeded', times: 3 });
  await googleOf(gcp).verify();
  gcp.inject({ status: 403, code: 'forbidden' });
  await expect(googleOf(gcp).verify()).rejects.toThrow('forbidden: The lab injected this.');
});

gcpTest('nothing is gone in a project that is not there, or outside the project', async (gcp) => {
  const mistyped = googleOf(gcp, { projectId: 'acme-dve' });
  await expect(mistyped.verify()).rejects.toThrow(Refused);
  await expect(mistyped.get('compute', `projects/acme-dve/${DISKS}/a`)).rejects.toThrow(/found/);
  for (const path of ['projects/acme-dev2/global/a/b', 'projects/acme-dev/../other/global/a/b']) {
    await expect(googleOf(gcp).get('compute', path)).rejects.toThrow('is not in the project');
  }
});

gcpTest('a delete is followed to its end, and spares a replacement', async (gcp) => {
  const [disk, replaced] = [gcp.insert(`${DISKS}/a`), gcp.insert(`${DISKS}/b`)];
  gcp.insert(`${DISKS}/b`);
  expect(await attemptsAt(gcp, replaced)()).toBe('done');

  const user = gcp.insert('zones/europe-west1-b/instances/vm', { source: disk.selfLink });
  gcp.tuning.inUse = 'operation';
  const attempt = attemptsAt(gcp, disk);
  await eventually('the refusal', async () => /already being used by/.test(await attempt()));
  gcp.remove(user.selfLink);
  await eventually('the deletion', async () => (await attempt()) === 'done');
  expect([gcp.exists(disk.selfLink), gcp.exists(replaced.selfLink)]).toEqual([false, true]);
});

gcpTest('a key file names where tokens come from, and a broken one is not quoted', async (gcp) => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = {
    type: 'service_account',
    client_email: 'unwind@acme-dev.iam.gserviceaccount.com',
    private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    token_uri: `${gcp.account.endpoint}/token`,
  };
  writeFileSync(gcp.account.credentialsFile, JSON.stringify(key));
  await googleOf(gcp).verify();
  writeFileSync(gcp.account.credentialsFile, '{"private_key": s3cret}');
  const error = await googleOf(gcp).verify().catch(String);
  expect(error).toMatch(/could not sign in/);
  expect(error).not.toContain('s3cret');
});
