// An OpenTofu stack with the real AWS provider, against moto. Each environment is a workspace.
import { randomUUID } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LAB_ACCOUNT, LAB_AWS_ENV } from './moto.ts';
import { projectRoot, removeFolder, scratchFolder, startProgram, tool } from './process.ts';

const PROVIDER = 'registry.terraform.io/hashicorp/aws';

/** A destroy removes `alerts`, waits for as long as the file NAME.pause exists, and removes `events`. */
const mainTf = (endpoint: string) => `
terraform {
  required_providers {
    aws = { source = "${PROVIDER}" }
  }
}
provider "aws" {
  region                      = "${LAB_ACCOUNT.region}"
  access_key                  = "${LAB_AWS_ENV.AWS_ACCESS_KEY_ID}"
  secret_key                  = "${LAB_AWS_ENV.AWS_SECRET_ACCESS_KEY}"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    iam = "${endpoint}"
    sns = "${endpoint}"
    sts = "${endpoint}"
  }
}
resource "aws_sns_topic" "events" {
  name = "\${terraform.workspace}-events"
  tags = { environment = terraform.workspace }
}
resource "terraform_data" "pause" {
  depends_on = [aws_sns_topic.events]
  provisioner "local-exec" {
    when    = destroy
    command = "touch \${terraform.workspace}.paused; while [ -e \${terraform.workspace}.pause ]; do sleep 0.5; done"
  }
}
resource "aws_sns_topic" "alerts" {
  name       = "\${terraform.workspace}-alerts"
  tags       = { environment = terraform.workspace }
  depends_on = [terraform_data.pause]
}
`;

/** What `tofu apply` would record, less the attributes that a destroy does not read. */
function stateOf(events: object, alerts: object) {
  const resource = (type: string, name: string, attributes: object, dependencies: string[]) => ({
    mode: 'managed',
    type,
    name,
    provider: `provider["${type === 'terraform_data' ? 'terraform.io/builtin/terraform' : PROVIDER}"]`,
    instances: [{ schema_version: 0, attributes, dependencies }],
  });
  const resources = [
    resource('aws_sns_topic', 'events', events, []),
    resource('terraform_data', 'pause', { id: 'pause' }, ['aws_sns_topic.events']),
    resource('aws_sns_topic', 'alerts', alerts, ['terraform_data.pause']),
  ];
  return { version: 4, serial: 1, lineage: randomUUID(), resources };
}

/**
 * OpenTofu would start the provider four times for one destroy, at seconds of CPU each. In its debug
 * mode one process serves every command, and no `tofu init` is needed.
 */
async function startProvider(folder: string) {
  const plugins = join(projectRoot, '.tools/plugins', PROVIDER);
  const [binary = ''] = globSync('*/*/terraform-provider-aws*', { cwd: plugins });
  const log = join(folder, 'provider.log');
  const address = () => /TF_REATTACH_PROVIDERS='(.+)'/.exec(readFileSync(log, 'utf8'))?.[1];
  const program = await startProgram(join(plugins, binary), ['-debug'], {
    log,
    env: { ...LAB_AWS_ENV, HOME: folder, TMPDIR: folder, TF_LOG_SDK: 'error', GOGC: '400' },
    ready: address,
  });
  return { program, address: address() ?? '' };
}

export async function startStack(motoEndpoint: string) {
  const folder = scratchFolder('stack');
  writeFileSync(join(folder, 'main.tf'), mainTf(motoEndpoint));
  const { program, address } = await startProvider(folder);

  /** The ARNs in the answer. moto tells the service from the scope, and checks no signature. */
  async function callSns(parameters: Record<string, string>): Promise<string[]> {
    const scope = `${LAB_AWS_ENV.AWS_ACCESS_KEY_ID}/20260101/${LAB_ACCOUNT.region}/sns/aws4_request`;
    const response = await fetch(motoEndpoint, {
      method: 'POST',
      headers: { authorization: `AWS4-HMAC-SHA256 Credential=${scope}` },
      body: new URLSearchParams(parameters),
    });
    if (!response.ok) throw new Error(`${parameters.Action} was answered with ${response.status}`);
    return (await response.text()).match(/(?<=<TopicArn>)[^<]+/g) ?? [];
  }

  async function createTopic(environment: string, suffix: string) {
    const name = `${environment}-${suffix}`;
    const tag = { 'Tags.member.1.Key': 'environment', 'Tags.member.1.Value': environment };
    const [arn] = await callSns({ Action: 'CreateTopic', Name: name, ...tag });
    return { id: arn, arn, name, region: LAB_ACCOUNT.region };
  }

  return {
    folder,
    /** An entry for `hooks` in the config. */
    hook: {
      name: 'stack',
      when: 'drained',
      command: [tool('tofu'), `-chdir=${folder}`, 'destroy', '-auto-approve', '-refresh=false'],
      env: {
        TF_WORKSPACE: '{{name}}',
        TF_REATTACH_PROVIDERS: address,
        CHECKPOINT_DISABLE: '1',
        HOME: folder,
      },
    },

    /** Makes the topics NAME-events and NAME-alerts, tagged environment=NAME, and their state. */
    async create(name: string): Promise<void> {
      const state = stateOf(await createTopic(name, 'events'), await createTopic(name, 'alerts'));
      const workspace = join(folder, 'terraform.tfstate.d', name);
      mkdirSync(workspace, { recursive: true });
      writeFileSync(join(workspace, 'terraform.tfstate'), JSON.stringify(state));
    },

    /** The names of the account's topics. */
    async topics(): Promise<string[]> {
      const arns = await callSns({ Action: 'ListTopics' });
      return arns.map((arn) => arn.replace(/.*:/, '')).toSorted();
    },

    /** Makes the environment's destroy wait between its two topics. */
    pause(name: string) {
      writeFileSync(join(folder, `${name}.pause`), '');
      return {
        isReached: () => existsSync(join(folder, `${name}.paused`)),
        end: () => rmSync(join(folder, `${name}.pause`)),
      };
    },

    async stop(): Promise<void> {
      await program.stop();
      removeFolder(folder);
    },
  };
}
