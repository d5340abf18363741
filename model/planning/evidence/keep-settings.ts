// Whether a tool has been told to keep an object, on the object or on whatever deployed it.
import { APPLICATION, APPLICATION_SET } from '../../gitops/managers.ts';
import { isCustom } from '../../kubernetes/kinds.ts';
import { listAt, type KubeObject } from '../../kubernetes/object.ts';
import { meets } from '../../operators/field-paths.ts';
import {
  DELETION_PROTECTIONS,
  HELM_KEEP,
  KEEP_SETTINGS,
  MANAGER_KEEP_SETTINGS,
  type KeepSetting,
} from '../../operators/keep-settings.ts';
import { hasProtection } from '../../protection.ts';
import type { Environment } from '../environment.ts';
import { orphansExternalResource } from '../external-ids.ts';
import { involvedManagers } from '../involvement.ts';

export function isRetained({ labels, annotations }: KubeObject): boolean {
  return hasProtection('retain', labels, annotations);
}

export function keptByHelm(object: KubeObject): boolean {
  return meets(object, HELM_KEEP.when);
}

/** The first `Delete=` among Argo CD's sync options is the one that counts. */
function deleteOptionAmong(options: string[]): string | undefined {
  return options.map((option) => option.trim()).find((option) => /^Delete=/i.test(option));
}

export function argoDeleteOption({ annotations }: KubeObject): string | undefined {
  return deleteOptionAmong(annotations['argocd.argoproj.io/sync-options']?.split(',') ?? []);
}

function ifKeeping(option: string | undefined): string | undefined {
  return /=(false|confirm)$/i.test(option ?? '') ? option : undefined;
}

function settingAmong(settings: KeepSetting[], object: KubeObject): string | undefined {
  return settings.find(({ when }) => meets(object, when))?.setting;
}

/** The setting in the object's own labels or annotations, as a person would write it. */
export function keepSettingInMetadata(object: KubeObject): string | undefined {
  if (Object.keys({ ...object.labels, ...object.annotations }).length === 0) return undefined;
  if (isRetained(object)) return 'unwind/retain';
  return settingAmong(KEEP_SETTINGS, object) ?? ifKeeping(argoDeleteOption(object));
}

/** The same, or a deletion protection in its spec. */
export function keepSettingOn(object: KubeObject, { inventory }: Environment): string | undefined {
  const setting = keepSettingInMetadata(object);
  if (setting || !isCustom(object)) return setting;
  const protection = settingAmong(DELETION_PROTECTIONS, object);
  return protection && !orphansExternalResource(object, inventory) ? protection : undefined;
}

export interface ManagerSetting {
  setting: string;
  /** Where the setting is: the object's own manager, or the ApplicationSet above it. */
  holder: KubeObject;
  manager: KubeObject;
}

const known = new WeakMap<Environment, Map<KubeObject, ManagerSetting>>();

/** The members that the setting of an Application or a Kustomization keeps. */
export function keptByManagers(env: Environment): Map<KubeObject, ManagerSetting> {
  const found = known.get(env) ?? new Map(involvedManagers(env).flatMap(covered));
  known.set(env, found);
  return found;

  function covered({ manager }: ReturnType<typeof involvedManagers>[number]) {
    const { object, remote, deployed } = manager;
    const setting = remote ? undefined : settingOf(object, env);
    if (!setting) return [];
    // Argo CD can track by this label. Helm sets it too, so it is good only for keeping.
    const labelled = env.inventory
      .inNamespace(object.type === APPLICATION ? (manager.targetNamespace ?? '') : '')
      .filter(({ labels }) => labels['app.kubernetes.io/instance'] === object.name);
    return deployed
      .flatMap(({ type, namespace, name }) => env.inventory.find(type, namespace, name) ?? [])
      .concat(labelled)
      .filter((item) => env.has(item))
      .filter((item) => !(setting.setting.startsWith('Delete=') && argoDeleteOption(item)))
      .map((item) => [item, { ...setting, manager: object }] as const);
  }
}

function settingOf(manager: KubeObject, { inventory }: Environment) {
  if (manager.type === APPLICATION_SET) return undefined;
  const options = listAt<string>(manager, 'spec.syncPolicy.syncOptions');
  const option = manager.type === APPLICATION && ifKeeping(deleteOptionAmong(options));
  if (option) return { setting: option, holder: manager };
  const sets = inventory.ownersOf(manager).filter(({ type }) => type === APPLICATION_SET);
  return [manager, ...sets].flatMap((holder) => {
    const setting = settingAmong(MANAGER_KEEP_SETTINGS, holder);
    return setting ? [{ setting, holder }] : [];
  })[0];
}
