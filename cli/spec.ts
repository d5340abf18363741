import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { BadInput } from '../model/errors.ts';
import { check } from '../model/input/check.ts';
import { parseClusterLabel } from '../model/input/cluster-label.ts';
import { readYaml } from '../model/input/yaml.ts';
import { Spec, type ClusterRef } from '../model/spec.ts';
import { readUserFile } from '../worker/files.ts';
import { clusterNameOf } from './local/cluster-name.ts';

export interface SpecOptions {
  file?: string;
  cluster?: string;
  context?: string;
  namespace?: string[];
  selector?: string;
  finalizerTimeout?: string;
  mode?: string;
  planId?: string;
  deleteCluster?: boolean;
  confirm?: string;
  orphans?: boolean;
  helmHooks?: boolean;
  mustExist?: boolean;
}

/** The spec from NAME, a file and flags. Flags win over the file. */
export async function readSpec(
  name: string | undefined,
  options: SpecOptions,
  defaultCluster: () => Promise<string>,
): Promise<Spec> {
  const { file, namespace: namespaces, selector, finalizerTimeout, mode } = options;
  const { planId, deleteCluster, confirm, orphans, mustExist } = options;
  // Without --no-helm-hooks the option is true, which must not win over a file's false.
  const helmHooks = options.helmHooks === false ? false : undefined;
  if ((name === undefined) === (file === undefined)) {
    throw new BadInput("Give either the environment's NAME or -f with a spec file.");
  }
  const flags = { name, cluster: clusterOf(options), namespaces, selector, finalizerTimeout, mode };
  const overrides = Object.fromEntries(
    Object.entries({
      ...flags,
      planId,
      deleteCluster,
      confirm,
      orphans,
      helmHooks,
      mustExist,
    }).filter(([, value]) => value !== undefined),
  );
  if (file === undefined) {
    return check(Spec, { ...overrides, cluster: overrides.cluster ?? (await defaultCluster()) });
  }

  const piped = file === '-';
  const bytes = piped ? await buffer(process.stdin) : readUserFile(file);
  const source = { name: piped ? 'stdin' : file, bytes, variables: process.env, overrides };
  if (!('cluster' in readYaml(z.looseObject({}), source))) {
    overrides.cluster = await defaultCluster();
  }
  return readYaml(Spec, source);
}

function clusterOf({ context, cluster }: SpecOptions): ClusterRef | undefined {
  if (context !== undefined) return clusterNameOf(context);
  return cluster === undefined ? undefined : parseClusterLabel(cluster);
}
