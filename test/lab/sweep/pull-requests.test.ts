import { spawnSync, execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { startCodeHost } from '../../../infra/lab/code-host.ts';
import { startGitHub } from '../../../infra/lab/github.ts';
import { startGitLab } from '../../../infra/lab/gitlab.ts';
import { configMap, namespace } from '../../../infra/lab/manifests.ts';
import { projectRoot, scratchFolder } from '../../../infra/lab/process.ts';
import { LAB_AUTH, LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { startIssuer } from '../../support/issuer.ts';
import { byName, patiently, runSweep } from '../../support/sweeps.ts';
import { useWorld } from '../../support/world.ts';

const read = (path) => readFileSync(join(projectRoot, path), 'utf8');
const documented = [...read('docs/ci.md').matchAll(/```yaml\n(auth:.*?)```/gs)].map(
  ([, yaml]) => parse(yaml).auth.oidc[0],
);
/** Its controller is catalogued and absent, so the question comes with no wait. */
const GONE = 'gone.example.com/cleanup';
const issuers = {};
let github, gitlab;

const world = useWorld(async () => {
  [github, gitlab] = await Promise.all([startGitHub(), startGitLab()]);
  for (const { name } of documented) issuers[name] = await startIssuer('http://127.0.0.1');
  const oidc = documented.map((one) => ({ ...one, issuer: issuers[one.name].url }));
  const rules = [{ match: 'demo-*', ttl: '3d' }];
  const config = {
    auth: { ...LAB_AUTH, oidc },
    pullRequests: [github.settings, gitlab.settings],
    controllers: [{ name: 'gone-operator', finalizers: [GONE] }],
    janitor: { schedule: '0 0 0 1 1 * 2099', clusters: ['preview'], rules },
  };
  return { config };
});
afterAll(() => Promise.all([github, gitlab, ...Object.values(issuers)].map((one) => one.stop())));

/** A namespace whose annotation names a new pull request on GitHub. */
async function preview(name, number, state, annotations = {}, repository = 'acme/shop') {
  const url = `${github.settings.url}/${repository}/pull/${number}`;
  await world.admin.create(
    namespace(name, { annotations: { 'unwind/pull-request': url, ...annotations } }),
  );
  return github.pullRequest(repository, number, { state });
}

const makeStuck = (name) => world.admin.create(configMap(`${name}/held`, { finalizers: [GONE] }));

async function expectComment(pull, text) {
  await patiently(`a comment with ${text}`, () => pull.comments[0]?.body.includes(text));
  expect(pull.comments).toHaveLength(1);
}

test.concurrent(
  'a sweep removes what is closed, spares the rest, and keeps one comment',
  async () => {
    const merged = gitlab.pullRequest('acme/team/shop', 1, { state: 'merged' });
    const mergeRequest = `${gitlab.settings.url}/acme/team/shop/-/merge_requests/1`;
    const [reopened, waiting, deployed] = await Promise.all([
      preview('reopened', 2, 'closed'),
      preview('waiting', 3, 'closed'),
      preview('deployed', 4, 'open', { 'unwind/ttl': '1d' }),
      preview('open', 5, 'open'),
      preview('failing', 6, 'closed'),
      preview('extended', 7, 'closed'),
      preview('foreign', 1, 'closed', {}, 'other/shop'),
      world.environment('merged', { annotations: { 'unwind/pull-request': mergeRequest } }),
      world.admin.create(namespace('demo-1')),
    ]);
    await Promise.all(['merged', 'waiting'].map(makeStuck));
    github.inject({ path: /pulls\/6$/, status: 500 });
    for (const name of ['deployed', 'extended'])
      await world.requester.extend('preview', name, { by: '2d' });
    deployed.state = 'closed';

    const dry = await world.server.cli(['sweep', '--dry-run'], LAB_TOKENS.approver);
    expect(dry.stdout).toMatch(
      /Expired.*deployed .*Expires next.*extended .*demo-1 .*the rule for demo-\*/s,
    );
    expect(merged.comments).toEqual([]);
    deployed.state = 'open';

    // The sweep and the plan each read it once, so only the last reading finds it open.
    let readings = 0;
    github.inject({
      path: /pulls\/2$/,
      before: () => ++readings === 3 && (reopened.state = 'open'),
    });
    const sweep = await runSweep(world);
    const ids = byName(sweep.expired, 'teardownId');
    expect(byName(sweep.skipped, 'reason')).toEqual({
      reopened: expect.stringContaining('was reopened'),
      failing: expect.stringContaining('answered 500'),
      foreign: expect.stringContaining('other/shop'),
    });
    await expectComment(reopened, 'changed nothing**. [See why]');

    await expectComment(merged, 'is waiting for approval');
    expect(merged.comments[0].body).toContain(`${world.server.url}/#/teardowns/${ids.merged}`);
    waiting.state = 'open';
    for (const id of [ids.merged, ids.waiting]) await world.decide(id, (await world.asked(id))[0]);
    await world.expectGone(await world.ended(ids.merged));
    await expectComment(merged, 'has completed');
    expect(await world.ended(ids.waiting)).toMatchObject({
      state: 'incomplete',
      message: expect.stringContaining('was reopened'),
    });
    expect(await world.admin.intact(namespace('waiting'))).toBe(true);

    for (const name of ['reopened', 'open', 'failing', 'foreign'])
      expect(world.writes(name)).toEqual([]);
    expect(await world.admin.intact(namespace('extended'))).toBe(true);
    expect(github.calls().filter(({ url }) => url.pathname.includes('other'))).toEqual([]);
    expect(JSON.stringify(sweep) + world.server.output()).not.toContain(github.settings.token);
  },
);

const withShellTools = ['curl', 'jq'].some((name) => spawnSync(name, ['--version']).error)
  ? test.skip
  : test.concurrent;

function runJob(shell, script, env) {
  const cwd = scratchFolder('job');
  writeFileSync(join(cwd, 'deploy.sh'), '#!/bin/sh\necho "deployed $*"', { mode: 0o755 });
  return promisify(execFile)(shell[0], [...shell.slice(1), '-c', script], {
    cwd,
    env: { PATH: process.env.PATH, UNWIND_URL: world.server.url, CLUSTER: 'preview', ...env },
  });
}

const REFUSED = { code: 1, stdout: expect.stringContaining('No rule under auth.oidc') };

withShellTools('the GitHub example cancels on reopen, and only its own workflow may', async () => {
  const { jobs } = parse(read('infra/examples/github-teardown.yaml'));
  const file = 'example/shop/.github/workflows/github-teardown.yaml';
  const claims = {
    aud: documented[0].audience,
    actor: 'developer',
    repository_id: '123456',
    event_name: 'pull_request_target',
    workflow_ref: `${file}@refs/heads/main`,
  };
  async function job(ACTION, ENVIRONMENT, otherClaims = {}) {
    const value = await issuers.github.sign({ ...claims, ...otherClaims });
    const runner = await startCodeHost(() => ({ status: 200, body: { value } }));
    const env = { ACTION, ENVIRONMENT, ACTIONS_ID_TOKEN_REQUEST_URL: `${runner.url}/?v=2` };
    return runJob(['bash', '-eo', 'pipefail'], jobs.teardown.steps[0].run, env).finally(() =>
      runner.stop(),
    );
  }
  const pull = await preview('pr-20', 20, 'open');
  await makeStuck('pr-20');
  const [, id] = /::warning::(\S+) goes on once/.exec((await job('closed', 'pr-20')).stdout);

  const others = [
    { repository_id: '654321' },
    { event_name: 'pull_request', workflow_ref: `${file}@refs/pull/20/merge` },
    { workflow_ref: `${file}@refs/heads/feature` },
    { workflow_ref: claims.workflow_ref.replace('github-teardown', 'test') },
  ];
  await Promise.all(
    others.map((other) => expect(job('reopened', 'pr-20', other)).rejects.toMatchObject(REFUSED)),
  );
  await expect(job('reopened', 'staging')).rejects.toMatchObject({ code: 1 });
  expect((await job('reopened', 'pr-202')).stdout).toContain('nothing was cancelled');
  expect((await world.requester.run(id)).state).toBe('awaiting-approval');

  await job('reopened', 'pr-20');
  expect((await world.requester.run(id)).state).toBe('cancelled');
  expect(await world.admin.intact(namespace('pr-20'))).toBe(true);
  await expectComment(pull, 'was cancelled');
  expect((await job('closed', 'pr-21')).stdout).toContain('is completed');
});

withShellTools('the GitLab example deploys and stops, and a fork may do neither', async () => {
  const example = parse(read('infra/examples/gitlab-teardown.yaml'));
  async function job(name, project_id = '123456') {
    const claims = { project_id, job_project_id: '123456', user_login: 'developer' };
    const UNWIND_TOKEN = await issuers.gitlab.sign({
      ...claims,
      aud: documented[1].audience,
      pipeline_source: 'merge_request_event',
    });
    const script = [...example['.unwind'].before_script, ...example[name].script].join('\n');
    return runJob(['sh', '-e'], script, { UNWIND_TOKEN, ENVIRONMENT: 'mr-3' });
  }
  await world.environment('mr-3');

  for (const name of ['deploy-preview', 'stop-preview'])
    await expect(job(name, '654321')).rejects.toMatchObject(REFUSED);
  expect((await job('deploy-preview')).stdout).toMatch(/nothing was cancelled.*deployed mr-3/s);
  expect((await job('stop-preview')).stdout).toContain('is completed');

  expect(await world.admin.get(namespace('mr-3'))).toBeUndefined();
  await world.expectBystander('mr-3');
});

test.concurrent(
  '`cancel --if-running` exits 0 with or without a teardown, but not for a typo',
  async () => {
    const cancel = (...more) => world.server.cli(['cancel', 'again', '--if-running', ...more]);
    await world.admin.create(namespace('again'));
    await makeStuck('again');
    await world.begin('again');

    expect(await cancel('--wait')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('ended as cancelled'),
    });
    expect(await cancel()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('No teardown'),
    });
    expect(await cancel('--cluster', 'typo')).toMatchObject({ code: 2 });
  },
);
