// `cloud.environmentTag` through the Resource Groups Tagging API, which answers for one region.
import { messageOf } from '../../../../model/errors.ts';
import type { TagService } from '../../provider.ts';
import type { TagEntries } from '../../tagged.ts';
import { parseArn, partitionOf } from '../arn.ts';
import { verifiedCall } from '../call.ts';
import type { Aws } from '../connection.ts';
import { collect, hasCode, isDenied, tagsFrom } from '../replies.ts';
import type { AwsCloudSettings } from '../settings.ts';
import { DATA_READERS } from './data-readers.ts';
import { EC2_READERS } from './ec2-readers.ts';
import { GONE } from './reader.ts';
import { SERVICE_READERS } from './service-readers.ts';

const READERS = new Map(Object.entries({ ...EC2_READERS, ...DATA_READERS, ...SERVICE_READERS }));

/** Where each partition lists its global resources, such as hosted zones and distributions. */
const GLOBAL_REGIONS: Record<string, string> = {
  aws: 'us-east-1',
  'aws-cn': 'cn-northwest-1',
  'aws-us-gov': 'us-gov-west-1',
};

export const taggedResources: TagService<Aws> = {
  permissions: [
    {
      policy: 'tags',
      actions: ['tag:GetResources', ...[...READERS.values()].flatMap(({ actions }) => actions)],
    },
  ],

  async open(aws, { tagRegions }: AwsCloudSettings, signal) {
    const { options } = await verifiedCall(aws, signal);
    const { clientsIn } = await import('./clients.ts');
    const home = aws.account.region;
    const regions = [...new Set(tagRegions ?? [home, GLOBAL_REGIONS[partitionOf(home)] ?? home])];
    /** A bucket's ARN has no region. */
    const listedIn = new Map<string, string>();

    return {
      async list({ key, value }) {
        const found: TagEntries = { entries: [], denied: [], notChecked: [] };
        for (const region of regions) {
          const pages = clientsIn(aws, region).taggedPages({ Key: key, Values: [value] }, options);
          try {
            const mappings = await collect(pages, (page) => page.ResourceTagMappingList);
            for (const { ResourceARN: arn = '', Tags } of mappings) {
              if (!listedIn.has(arn)) listedIn.set(arn, region);
              found.entries.push({ resource: resourceAt(arn, aws), tags: tagsFrom(Tags) });
            }
          } catch (error) {
            if (!isDenied(error)) throw error;
            found.denied.push(`${messageOf(error)} (in ${region})`);
          }
        }
        return found;
      },

      async read({ uid }) {
        const arn = parseArn(uid);
        const reader = READERS.get(arn.type);
        if (!reader) return undefined;
        const clients = clientsIn(aws, arn.region || (listedIn.get(uid) ?? home));
        return reader.read(arn, clients, options).catch((error: unknown) => {
          if (hasCode(error, ...reader.notFound)) return GONE;
          throw error;
        });
      },

      valueOf: (tags, key) => (Object.hasOwn(tags, key) ? tags[key] : undefined),

      aliasesOf({ uid }) {
        const { service, id } = parseArn(uid);
        // Listeners and their rules go with their load balancer.
        const balancer = uid.replace(/:listener(?:-rule)?((?:\/[^/]+){3})\/.*/, ':loadbalancer$1');
        return service === 'ec2' ? [id] : [balancer];
      },

      async isInUse(Key) {
        for (const region of regions) {
          for await (const page of clientsIn(aws, region).taggedPages({ Key }, options)) {
            if (page.ResourceTagMappingList?.length) return true;
          }
        }
        return false;
      },
    };
  },
};

function resourceAt(arn: string, { name: account }: Aws) {
  const { type: kind, id: name } = parseArn(arn);
  return { system: 'aws', kind, name, uid: arn, cloudId: arn, account };
}
