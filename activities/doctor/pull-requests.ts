import { z } from 'zod';
import type { Config } from '../../model/config/config.ts';
import type { CodeHost } from '../../model/config/pull-requests.ts';
import { ok, unchecked, warning, type Check } from '../../model/doctor.ts';
import { APIS } from '../pull-requests/apis.ts';
import { tokenUser } from '../pull-requests/client.ts';
import { request } from '../pull-requests/request.ts';
import { Examination } from './examination.ts';

const RIGHTS = {
  github: { read: 'read access to pull requests', write: 'write access to pull requests' },
  gitlab: { read: 'the read_api scope', write: 'the api scope' },
};

/** It only reads, so it cannot prove that the token may comment. */
export async function examineCodeHost(config: Config, host: CodeHost): Promise<Check[]> {
  const exam = new Examination(`pull requests on ${host.url}`);
  const api = APIS[host.provider];
  const rights = RIGHTS[host.provider];
  const accepted = await exam.check('token', 'Check api and token.', async (signal) => {
    const user = await tokenUser(host, signal);
    if (user) return ok(`It belongs to ${user}.`);
    const fix = "That is usual for a GitHub App's token. For any other, check api.";
    return warning(`${host.api} does not say whose token it is.`, fix);
  });
  if (!accepted) return exam.checks;

  for (const repository of host.repositories) {
    const fix = `Give the token ${rights.read} in ${repository}.`;
    if (repository.includes('*')) {
      const detail = 'A pattern names no repository to try.';
      exam.note(repository, unchecked(detail, `${fix} Then run unwind sweep --dry-run.`));
      continue;
    }
    await exam.check(repository, fix, async (signal) => {
      const path = `${api.repositoryPath(repository)}${api.pullRequestsPath}?per_page=1`;
      await request(host, { path, reply: z.array(z.unknown()) }, signal);
      return ok('Its pull requests can be read.');
    });
  }
  if (host.comment) {
    const finding = config.publicUrl
      ? unchecked('Only posting a comment would prove it.', `Give the token ${rights.write}.`)
      : warning("A comment's link leads to the address in listen.", 'Set publicUrl.');
    exam.note('comments', finding);
  }
  if (!config.janitor)
    exam.note('sweeps', warning('No sweep looks for closed pull requests.', 'Set janitor.'));
  return exam.checks;
}
