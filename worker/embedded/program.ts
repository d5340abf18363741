import { accessSync, constants, mkdirSync, readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { BadInput, messageOf } from '../../model/errors.ts';
import { userFolder } from '../files.ts';

const NAME = process.platform === 'win32' ? 'temporal.exe' : 'temporal';

export interface ProgramSearch {
  configured?: string;
  folders?: string[];
  download?: () => Promise<string>;
}

/** Temporal's program: the configured one, one on PATH or in the project's tools, or a download. */
export async function findProgram(search: ProgramSearch): Promise<string> {
  const { configured, folders = usualFolders(), download = downloadWithSdk } = search;
  if (configured) {
    if (isProgram(configured)) return configured;
    throw new BadInput(`embeddedTemporal.program: ${configured} is not a program that can be run`);
  }
  const found = folders.map((folder) => join(folder, NAME)).find(isProgram);
  try {
    return found ?? (await download());
  } catch (cause) {
    throw new Error(
      `The temporal program is not on PATH, and could not be downloaded (${messageOf(cause)}).\n` +
        "Install Temporal's CLI, or in the config set embeddedTemporal.program to its path or temporal.address to a running server.",
      { cause },
    );
  }
}

function usualFolders(): string[] {
  const project = dirname(createRequire(import.meta.url).resolve('#package'));
  const onPath = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return [...onPath, join(project, '.tools/bin')];
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The SDK downloads only in order to start a server, so one is started and stopped at once. */
async function downloadWithSdk(): Promise<string> {
  const downloadDir = join(userFolder('cache'), 'temporal');
  mkdirSync(downloadDir, { recursive: true, mode: 0o700 });
  const cached = () =>
    readdirSync(downloadDir)
      .filter((name) => name.startsWith('temporal-') && !name.endsWith('.downloading'))
      .map((name) => join(downloadDir, name))
      .findLast(isProgram);
  if (!cached()) {
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const trial = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: 'cached-download', downloadDir }, startupTimeout: '1m' },
    });
    await trial.teardown();
  }
  const program = cached();
  if (!program) throw new Error(`the SDK left no program in ${downloadDir}`);
  return program;
}
