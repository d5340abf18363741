// An OpenTofu stack with the real AWS provider, against moto. Each environment is a workspace.
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { LAB_ACCOUNT, LAB_AWS_ENV } from './moto.ts';
import { projectRoot, removeFolder, scratchFolder, tool } from './process.ts';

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
  default_tags {
    tags = { environment = terraform.workspace }
  }
}
resource "aws_sns_topic" "events" {
  name = "\${terraform.workspace}-events"
}
resource "terraform_data" "pause" {
  depends_on = [aws_sns_topic.events]
  provisioner "local-exec" {
    when    = destroy
    command = "while [ -e \${terraform.workspace}.pause ]; do touch \${terraform.workspace}.paused; sleep 0.2; done"
  }
}
resource "aws_sns_topic" "alerts" {
  name       = "\${terraform.workspace}-alerts"
  depends_on = [terraform_data.pause]
}
`;

export type LabStack = ReturnType<typeof createStack>;

export function createStack(motoEndpoint: string) {
  const folder = scratchFolder('stack');
  const versions = join(projectRoot, '.tools/plugins', PROVIDER);
  const version = join(versions, readdirSync(versions)[0] ?? '');
  const provider = JSON.stringify(join(version, readdirSync(version)[0] ?? ''));
  writeFileSync(join(folder, 'main.tf'), mainTf(motoEndpoint));
  // An override needs no `tofu init`, and spares each command the checksum of a 1 GB program.
  writeFileSync(
    join(folder, 'lab.tfrc'),
    `provider_installation {\n  dev_overrides {\n    "${PROVIDER}" = ${provider}\n  }\n}\n`,
  );
  const env = {
    TF_CLI_CONFIG_FILE: join(folder, 'lab.tfrc'),
    AWS_EC2_METADATA_DISABLED: 'true',
    CHECKPOINT_DISABLE: '1',
  };
  const tofu = (verb: string) => [`-chdir=${folder}`, verb, '-auto-approve', '-input=false'];

  return {
    folder,
    /** An entry for `hooks` in the config. */
    hook: {
      name: 'stack',
      when: 'drained',
      command: [tool('tofu'), ...tofu('destroy')],
      env: { ...env, TF_WORKSPACE: '{{name}}' },
    },

    /** Makes the topics NAME-events and NAME-alerts, tagged environment=NAME. */
    async apply(name: string): Promise<void> {
      await execa(tool('tofu'), tofu('apply'), {
        extendEnv: false,
        env: { ...env, PATH: process.env.PATH, HOME: folder, TF_WORKSPACE: name },
      });
    },

    /** The names of the account's topics, as moto lists them. */
    async topics(): Promise<string[]> {
      // moto tells the service from the credential's scope, and checks no signature.
      const scope = `${LAB_AWS_ENV.AWS_ACCESS_KEY_ID}/20260101/${LAB_ACCOUNT.region}/sns/aws4_request`;
      const response = await fetch(motoEndpoint, {
        method: 'POST',
        headers: { authorization: `AWS4-HMAC-SHA256 Credential=${scope}` },
        body: new URLSearchParams({ Action: 'ListTopics' }),
      });
      if (!response.ok) throw new Error(`ListTopics was answered with ${response.status}`);
      return ((await response.text()).match(/[\w-]+(?=<\/TopicArn>)/g) ?? []).toSorted();
    },

    /** Makes the environment's destroy wait between its two topics. */
    pause(name: string) {
      writeFileSync(join(folder, `${name}.pause`), '');
      return {
        isReached: () => existsSync(join(folder, `${name}.paused`)),
        end: () => rmSync(join(folder, `${name}.pause`)),
      };
    },

    remove: () => removeFolder(folder),
  };
}
