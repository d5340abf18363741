import { registerSearchAttributes } from '../../../worker/temporal.ts';

const log = { info() {} };
const deny = () => Promise.reject(new Error('Request unauthorized.'));

const services = (listWorkflowExecutions: () => Promise<object>) =>
  ({
    workflowService: { listWorkflowExecutions },
    operatorService: { addSearchAttributes: deny },
  }) as unknown as Parameters<typeof registerSearchAttributes>[0];

test('search attributes that exist need no permission to add them', async () => {
  const usable = services(async () => ({}));
  await expect(registerSearchAttributes(usable, 'team', log)).resolves.toBeUndefined();
});

test('when they are missing and may not be added, the error has the command to run', async () => {
  await expect(registerSearchAttributes(services(deny), 'team', log)).rejects.toThrow(
    /unauthorized.*search-attribute create --namespace team --name UnwindId --type Keyword/s,
  );
});
