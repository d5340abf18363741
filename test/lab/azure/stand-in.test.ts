import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { projectRoot } from '../../../infra/lab/process.ts';
import { labEnv } from '../../../infra/lab/unwind.ts';

// The product and the stand-in could agree on a wrong path or field name. These clients could not.
test("Azure's generated clients understand the stand-in, and it refuses what Azure does", async () => {
  const program = ['test/support/azure-typed-clients.ts'];
  const options = { cwd: projectRoot, env: labEnv() };
  const { stdout } = await promisify(execFile)(process.execPath, program, options);
  expect(JSON.parse(stdout)).toEqual({
    identities: ['string', 'string', 'string'],
    heldBy: true,
    diskState: 'Attached',
    locks: ['CanNotDelete'],
    contents: 8,
    texts: [{ value: ['hello'] }],
    attachedIp: '400 PublicIPAddressCannotBeDeleted',
    attachedDisk: '409 OperationNotAllowed',
    lockedDisk: '409 ScopeLocked',
    staleBalancer: '412 PreconditionFailed',
    danglingProbe: '400 InvalidResourceReference',
    staleRecord: '412 PreconditionFailed',
  });
});
