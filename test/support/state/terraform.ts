import { clusterArn, endpointOf } from './pulumi.ts';

export interface TerraformInstance {
  dependencies?: string[];
  [field: string]: unknown;
}

export interface TerraformResource {
  module?: string;
  mode: string;
  type: string;
  name: string;
  provider?: string;
  instances: TerraformInstance[];
}

export const provider = (plugin: string, alias?: string) =>
  `provider["registry.terraform.io/hashicorp/${plugin}"]${alias ? `.${alias}` : ''}`;

/** `block('module.app.helm_release.web', { dependencies })`; several instances may follow. */
export function block(address: string, ...instances: TerraformInstance[]): TerraformResource {
  const [, module, data, type = '', name = ''] =
    /^(?:(module\..+?)\.)?(data\.)?(\w+)\.([\w-]+)$/.exec(address) ?? [];
  return {
    module,
    mode: data ? 'data' : 'managed',
    type,
    name,
    provider: provider(type.split('_')[0] ?? ''),
    instances: (instances.length > 0 ? instances : [{}]).map((instance) => ({
      schema_version: 0,
      attributes: { id: name },
      ...instance,
    })),
  };
}

export function aliased(alias: string, resource: TerraformResource): TerraformResource {
  return { ...resource, provider: `${resource.provider}.${alias}` };
}

export const after = (...dependencies: string[]) => ({ dependencies });

export function clusterAttributes(name: string, endpoint = endpointOf(name)) {
  return { attributes: { id: name, name, arn: clusterArn(name), endpoint } };
}

export function stateOf(resources: TerraformResource[], more = {}): string {
  const top = { version: 4, terraform_version: '1.11.5', serial: 7, lineage: 'line', outputs: {} };
  return JSON.stringify({ ...top, resources, ...more }, null, 2);
}

export function blocksIn(text: string): TerraformResource[] {
  return (JSON.parse(text) as { resources: TerraformResource[] }).resources;
}
