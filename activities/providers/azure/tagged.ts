// `cloud.environmentTag` through Resource Manager's listings, which come from a cache that lags.
import type { Resource } from '../../../model/resource.ts';
import { matchesPattern } from '../../../model/text.ts';
import type { TagService } from '../provider.ts';
import type { ResourceState, TagEntries } from '../tagged.ts';
import { API, type Arm, type AzureConnection } from './arm.ts';
import { ArmError } from './errors.ts';
import { groupIn, isWithin, same, tag, type ArmResource } from './ownership/arm.ts';
import { kindOf } from './ownership/group-contents.ts';
import { listGroups } from './session.ts';

const GROUP = 'ResourceGroup';

export const taggedResources: TagService<AzureConnection> = {
  permissions: [{ policy: 'tags', actions: ['*/read'] }],

  async open(armWith, _settings, signal) {
    const arm = armWith(signal);
    await arm.verify();
    const versionOf = apiVersions(arm);
    return {
      async list({ key, value }) {
        try {
          const [entries, notChecked] = await Promise.all([
            listTagged(arm, key, value),
            unreadableParts(arm),
          ]);
          return { entries, denied: [], notChecked };
        } catch (error) {
          if (!(error instanceof ArmError && error.status === 403)) throw error;
          return { entries: [], denied: [error.message], notChecked: [] };
        }
      },

      async read({ kind, uid, cloudId = uid }): Promise<ResourceState | undefined> {
        if (!isWithin(cloudId, arm.subscription))
          throw new Error(`It is not in the subscription of account ${arm.accountName}.`);
        const group = await arm.get<ArmResource>(arm.group(groupIn(cloudId) ?? ''), API.resources);
        if (!group) return { state: 'gone' };
        const version = kind === GROUP ? API.resources : await versionOf(cloudId);
        if (!version) return undefined;
        const found = kind === GROUP ? group : await arm.get<ArmResource>(cloudId, version);
        if (!found) return { state: 'gone' };
        const deleting = [found, group].some((it) =>
          same(it.properties?.provisioningState, 'Deleting'),
        );
        return { state: deleting ? 'deleting' : 'exists', tags: found.tags };
      },

      valueOf: (tags, key) => tag({ tags }, spelled(key)),

      // A child, such as a virtual machine's extension, goes with its parent.
      aliasesOf: ({ uid }) => /^.+?\/providers(\/[^/]+){3}/.exec(uid)?.slice(0, 1) ?? [],

      isInUse: async (key) => (await listTagged(arm, key)).length > 0,
    };
  },
};

/** A tag's name cannot hold a slash on Azure. */
const spelled = (key: string) => key.replaceAll('/', '-');
const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;

async function listTagged(arm: Arm, key: string, value?: string): Promise<TagEntries['entries']> {
  const terms = [`tagName eq ${literal(spelled(key))}`];
  if (value) terms.push(`tagValue eq ${literal(value)}`);
  const query = `&$filter=${encodeURIComponent(terms.join(' and '))}`;
  const [matches, groups] = await Promise.all([
    arm.list<ArmResource>(`${arm.subscription}/resources`, API.resources, query),
    listGroups(arm),
  ]);
  const tagsById = value ? await tagsOfNeighbours(arm, matches) : undefined;
  const resource = ({ id, name }: ArmResource, kind: string): Resource => ({
    system: 'azure',
    kind,
    name: kind === GROUP ? name : `${groupIn(id)}/${name}`,
    uid: id.toLowerCase(),
    cloudId: id,
    account: arm.accountName,
  });
  return [
    ...groups
      .filter((it) => tag(it, spelled(key)) !== undefined)
      .map((it) => ({ resource: resource(it, GROUP), tags: it.tags })),
    ...matches.map((it) => ({
      resource: resource(it, kindOf(it)),
      tags: tagsById?.get(it.id.toLowerCase()),
    })),
  ];
}

/** A reply that is filtered by tag holds no tags, so each match's group is listed unfiltered. */
async function tagsOfNeighbours(arm: Arm, matches: ArmResource[]) {
  const groups = new Set(matches.flatMap(({ id }) => groupIn(id)?.toLowerCase() ?? []));
  const lists = [...groups].map((name) =>
    arm.list<ArmResource>(`${arm.group(name)}/resources`, API.resources),
  );
  return new Map((await Promise.all(lists)).flat().map(({ id, tags }) => [id.toLowerCase(), tags]));
}

/** Azure leaves out of a listing whatever the caller may not read, and reports no error. */
async function unreadableParts(arm: Arm): Promise<string[]> {
  const granted = await arm.list<{ actions?: string[] }>(
    `${arm.subscription}/providers/Microsoft.Authorization/permissions`,
    API.permissions,
  );
  const readsAll = granted.some(({ actions = [] }) =>
    actions.some((action) => matchesPattern('*/read', action.toLowerCase())),
  );
  return readsAll
    ? []
    : [
        `Tagged resources that the account ${arm.accountName} may not read: it lacks */read on the subscription, and Azure leaves those out of its listings.`,
      ];
}

interface ResourceProvider {
  resourceTypes?: { resourceType: string; apiVersions?: string[] }[];
}

/** A read by id needs an API version of the resource's own type, which its provider publishes. */
function apiVersions(arm: Arm) {
  const providers = new Map<string, Promise<ResourceProvider | undefined>>();
  return async (id: string) => {
    const [namespace = '', ...path] =
      id.toLowerCase().split('/providers/').at(-1)?.split('/') ?? [];
    const type = path.filter((_, at) => at % 2 === 0).join('/');
    const provider =
      providers.get(namespace) ??
      arm.get<ResourceProvider>(`${arm.subscription}/providers/${namespace}`, API.resources);
    providers.set(namespace, provider);
    const { apiVersions: versions = [] } =
      (await provider)?.resourceTypes?.find((it) => same(it.resourceType, type)) ?? {};
    const newestFirst = versions.toSorted().toReversed();
    return newestFirst.find((it) => /^[\d-]+$/.test(it)) ?? newestFirst[0];
  };
}
