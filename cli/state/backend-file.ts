import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isObject } from '../../model/state/json.ts';
import { tried } from './tried.ts';

const STATE_FILE = 'terraform.tfstate';
const PULUMI_STACKS = /[\\/]\.pulumi[\\/]stacks[\\/]/;
const TERRAFORM_FOLDER = /[\\/](\.terraform|terraform\.tfstate\.d[\\/][^\\/]+)$/;
const CONFIGURATION = /^\.terraform|\.(tf|tofu)(\.json)?$/;

/** Whether a local backend keeps its state there, or would read a file that was put there. */
export function isBackendFile(path: string): boolean {
  const file = located(path);
  if ([resolve(path), file].some(isDefaultPlace)) return true;
  return [process.cwd(), ...ancestorsOf(file)].some((root) => isConfiguredPlace(root, file));
}

function isDefaultPlace(file: string): boolean {
  if (PULUMI_STACKS.test(file)) return true;
  // The file systems of macOS and Windows ignore case.
  if (basename(file).toLowerCase() !== STATE_FILE) return false;
  const folder = dirname(file);
  // One that exists may be the `path` of a configuration elsewhere.
  if (existsSync(file) || TERRAFORM_FOLDER.test(folder)) return true;
  return tried(() => readdirSync(folder))?.some((name) => CONFIGURATION.test(name)) ?? false;
}

/** `init` records the backend's settings in the folder where it ran. */
function isConfiguredPlace(root: string, file: string): boolean {
  const record = join(root, '.terraform', STATE_FILE);
  const settings = tried((): unknown => JSON.parse(readFileSync(record, 'utf8')));
  const backend = isObject(settings) ? settings.backend : undefined;
  if (!isObject(backend) || backend.type !== 'local' || !isObject(backend.config)) return false;
  const { path, workspace_dir: workspaces } = backend.config;
  const places = [
    typeof path === 'string' && resolve(root, path),
    typeof workspaces === 'string' &&
      resolve(root, workspaces, basename(dirname(file)), STATE_FILE),
  ];
  return places.some((place) => place && located(place) === file);
}

/** The path with the links in its folder followed, since the file itself may not exist. */
function located(path: string): string {
  const folder = dirname(path);
  return resolve(tried(() => realpathSync.native(folder)) ?? folder, basename(path));
}

function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestorsOf(parent)];
}
