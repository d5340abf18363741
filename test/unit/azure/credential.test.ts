import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tlsOptions } from '../../../activities/providers/azure/credential.ts';
import { removeFolder, scratchFolder } from '../../../infra/lab/process.ts';

const folder = scratchFolder('azure-ca');
afterAll(() => removeFolder(folder));

test("an empty caFile is an error, and does not bring back the system's certificates", async () => {
  const caFile = join(folder, 'ca.pem');
  writeFileSync(caFile, '');
  await expect(tlsOptions({ caFile })).rejects.toThrow(`caFile, ${caFile}, is empty`);
});
