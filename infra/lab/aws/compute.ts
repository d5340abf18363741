// An EKS cluster, and what its nodes and storage driver make.
import type { ResourceType } from '@aws-sdk/client-ec2';
import { LAB_ACCOUNT } from '../moto.ts';
import { tagList, type LabClients } from './clients.ts';
import type { Network } from './network.ts';
import type { EksExtras } from './strict-eks.ts';
import { seeded, thing, type Thing } from './things.ts';

type Tags = Record<string, string>;

export interface EksOptions extends EksExtras {
  tags?: Tags;
  nodeGroups?: string[];
  fargateProfiles?: string[];
}

const ROLE = `arn:aws:iam::${LAB_ACCOUNT.accountId}:role/lab`;

function tagged(type: ResourceType, tags: Tags) {
  const Tags = tagList(tags);
  return { TagSpecifications: Tags.length > 0 ? [{ ResourceType: type, Tags }] : undefined };
}

export function compute(
  clusterName: string,
  { ec2, eks }: LabClients,
  { vpcId, subnets }: Network,
  extras: Map<string, EksExtras>,
) {
  const owned = { [`kubernetes.io/cluster/${clusterName}`]: 'owned' };

  async function disk(tags: Tags = {}) {
    const input = {
      AvailabilityZone: `${LAB_ACCOUNT.region}a`,
      Size: 1,
      ...tagged('volume', tags),
    };
    const { VolumeId = '' } = await ec2.createVolume(input);
    return thing('Volume', VolumeId, VolumeId, () =>
      ec2.describeVolumes({ VolumeIds: [VolumeId] }),
    );
  }

  async function instance(tags: Tags = {}) {
    const input = { ImageId: 'ami-12345678', MinCount: 1, MaxCount: 1, SubnetId: subnets[0] };
    const { Instances } = await ec2.runInstances({ ...input, ...tagged('instance', tags) });
    const id = Instances?.[0]?.InstanceId ?? '';
    return thing('Instance', id, id, async () => {
      const { Reservations } = await ec2.describeInstances({ InstanceIds: [id] });
      return Reservations?.[0]?.Instances?.[0]?.State?.Name !== 'terminated';
    });
  }

  async function networkInterface(tags: Tags = {}, groups: Thing[] = [], Description?: string) {
    const input = { SubnetId: subnets[0], Groups: groups.map(({ id }) => id), Description };
    const made = await ec2.createNetworkInterface({
      ...input,
      ...tagged('network-interface', tags),
    });
    const id = made.NetworkInterface?.NetworkInterfaceId ?? '';
    const read = () => ec2.describeNetworkInterfaces({ NetworkInterfaceIds: [id] });
    return thing('NetworkInterface', id, id, read);
  }

  return {
    disk,
    instance,
    networkInterface,

    /** The EBS CSI driver's disk for a PersistentVolume. Its `id` is the volume handle. */
    volume: (namespace: string, claim: string, volumeName: string, tags: Tags = {}) =>
      disk({
        ...owned,
        CSIVolumeName: volumeName,
        'ebs.csi.aws.com/cluster': 'true',
        'kubernetes.io/created-for/pv/name': volumeName,
        'kubernetes.io/created-for/pvc/name': claim,
        'kubernetes.io/created-for/pvc/namespace': namespace,
        ...tags,
      }),

    karpenterInstance: () => instance({ ...owned, 'karpenter.sh/nodepool': 'default' }),

    /** An interface that the CNI made for an instance, and never attached. */
    cniInterface: (instanceId: string, groups: Thing[] = []) =>
      networkInterface(
        {
          'cluster.k8s.amazonaws.com/name': clusterName,
          'node.k8s.amazonaws.com/instance_id': instanceId,
        },
        groups,
      ),

    async eks({ tags, nodeGroups = [], fargateProfiles = [], ...extra }: EksOptions = {}) {
      const name = clusterName;
      const resourcesVpcConfig = { subnetIds: subnets };
      const { cluster } = await eks.createCluster({
        name,
        roleArn: ROLE,
        resourcesVpcConfig,
        tags,
      });
      extras.set(name, { ...extra, vpcId });
      const things = [thing('Cluster', cluster?.arn, name, () => eks.describeCluster({ name }))];
      for (const nodegroupName of nodeGroups) {
        const input = { clusterName, nodegroupName };
        await eks.createNodegroup({ ...input, nodeRole: ROLE, subnets });
        const read = () => eks.describeNodegroup(input);
        things.push(thing('NodeGroup', `${name}:${nodegroupName}`, nodegroupName, read));
      }
      for (const profile of fargateProfiles) {
        const input = { clusterName, fargateProfileName: profile };
        const selectors = [{ namespace: profile }];
        await eks.createFargateProfile({ ...input, podExecutionRoleArn: ROLE, selectors });
        const read = () => eks.describeFargateProfile(input);
        things.push(thing('FargateProfile', `${name}:${profile}`, profile, read));
      }
      return seeded(things, { arn: cluster?.arn ?? '' });
    },
  };
}
