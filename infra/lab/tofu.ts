import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { LabCluster } from './kubernetes.ts';
import { projectRoot, removeFolder, scratchFolder, tool } from './process.ts';

export interface TofuResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface LabTofu {
  folder: string;
  /** Runs `tofu` in the folder, whatever its exit code. */
  attempt(...args: string[]): Promise<TofuResult>;
  /** Runs `tofu` in the folder and returns what it printed. Throws when it fails. */
  run(...args: string[]): Promise<string>;
  remove(): void;
}

/** Each module that uses the provider needs this block, since the lab's copy has that source. */
export const REQUIRE_KUBERNETES = `
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}
`;

/** A provider block that signs in to a lab cluster. */
export function kubernetesProvider(cluster: LabCluster, alias?: string): string {
  return `
provider "kubernetes" {
  ${alias ? `alias = "${alias}"` : ''}
  host                   = "${cluster.server}"
  token                  = "${cluster.token}"
  cluster_ca_certificate = base64decode("${btoa(cluster.ca)}")
}
`;
}

/** Writes the files to a new folder and runs `tofu init` there. Nothing is downloaded. */
export async function initTofu(files: Record<string, string>): Promise<LabTofu> {
  const folder = scratchFolder('tofu');
  const mirror = JSON.stringify(join(projectRoot, '.tools/plugins'));
  const settings = `provider_installation {\n  filesystem_mirror {\n    path = ${mirror}\n  }\n}\n`;
  for (const [name, content] of Object.entries({ ...files, 'lab.tfrc': settings })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  // Built from nothing, so that no ambient kubeconfig, backend or credential is within reach.
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TF_CLI_CONFIG_FILE: join(folder, 'lab.tfrc'),
    TF_CLI_ARGS: '-no-color',
    TF_INPUT: '0',
    TF_IN_AUTOMATION: '1',
    CHECKPOINT_DISABLE: '1',
  };

  const attempt = async (...args: string[]) => {
    const child = spawn(tool('tofu'), args, {
      cwd: folder,
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const [stdout, stderr] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    return { code: child.exitCode, stdout, stderr };
  };
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await attempt(...args);
    if (code !== 0) throw new Error(`tofu ${args.join(' ')} failed (exit ${code})\n${stderr}`);
    return stdout;
  };

  await run('init');
  return { folder, attempt, run, remove: () => removeFolder(folder) };
}
