// EC2's entries go stale most often. It also describes some resources for an hour after they go.
import type { AwsCall } from '../call.ts';
import { WITH_MANAGED, type TagList } from '../replies.ts';
import type { RegionClients } from './clients.ts';
import { byStatus, GONE, type Reader } from './reader.ts';

type Described = { State?: string; Tags?: TagList };
type Describe = (
  ec2: RegionClients['ec2'],
  ids: string[],
  options: AwsCall['options'],
) => Promise<Described[] | undefined>;

function reader(action: string, notFound: string | string[], describe: Describe): Reader {
  return {
    actions: [`ec2:${action}`],
    notFound: [notFound].flat(),
    async read({ id }, { ec2 }, options) {
      const [found] = (await describe(ec2, [id], options)) ?? [];
      return found ? byStatus(found.State, found.Tags) : GONE;
    },
  };
}

export const EC2_READERS: Record<string, Reader> = {
  'ec2:instance': reader(
    'DescribeInstances',
    'InvalidInstanceID.NotFound',
    async (ec2, InstanceIds, options) =>
      (
        await ec2.describeInstances({ InstanceIds, ...WITH_MANAGED }, options)
      ).Reservations?.flatMap(({ Instances = [] }) =>
        Instances.map(({ State, Tags }) => ({ State: State?.Name, Tags })),
      ),
  ),
  'ec2:volume': reader(
    'DescribeVolumes',
    'InvalidVolume.NotFound',
    async (ec2, VolumeIds, options) =>
      (await ec2.describeVolumes({ VolumeIds, ...WITH_MANAGED }, options)).Volumes,
  ),
  'ec2:snapshot': reader(
    'DescribeSnapshots',
    'InvalidSnapshot.NotFound',
    async (ec2, SnapshotIds, options) =>
      (await ec2.describeSnapshots({ SnapshotIds }, options)).Snapshots,
  ),
  'ec2:image': reader(
    'DescribeImages',
    ['InvalidAMIID.NotFound', 'InvalidAMIID.Unavailable'],
    async (ec2, ImageIds, options) =>
      (await ec2.describeImages({ ImageIds, IncludeDisabled: true }, options)).Images,
  ),
  'ec2:natgateway': reader(
    'DescribeNatGateways',
    ['NatGatewayNotFound', 'InvalidNatGatewayID.NotFound'],
    async (ec2, NatGatewayIds, options) =>
      (await ec2.describeNatGateways({ NatGatewayIds }, options)).NatGateways,
  ),
  'ec2:network-interface': reader(
    'DescribeNetworkInterfaces',
    'InvalidNetworkInterfaceID.NotFound',
    async (ec2, NetworkInterfaceIds, options) =>
      (
        await ec2.describeNetworkInterfaces({ NetworkInterfaceIds, ...WITH_MANAGED }, options)
      ).NetworkInterfaces?.map(({ TagSet }) => ({ Tags: TagSet })),
  ),
  'ec2:security-group': reader(
    'DescribeSecurityGroups',
    'InvalidGroup.NotFound',
    async (ec2, GroupIds, options) =>
      (await ec2.describeSecurityGroups({ GroupIds }, options)).SecurityGroups,
  ),
  'ec2:security-group-rule': reader(
    'DescribeSecurityGroupRules',
    'InvalidSecurityGroupRuleId.NotFound',
    async (ec2, SecurityGroupRuleIds, options) =>
      (await ec2.describeSecurityGroupRules({ SecurityGroupRuleIds }, options)).SecurityGroupRules,
  ),
  'ec2:subnet': reader(
    'DescribeSubnets',
    'InvalidSubnetID.NotFound',
    async (ec2, SubnetIds, options) => (await ec2.describeSubnets({ SubnetIds }, options)).Subnets,
  ),
  'ec2:vpc': reader(
    'DescribeVpcs',
    'InvalidVpcID.NotFound',
    async (ec2, VpcIds, options) => (await ec2.describeVpcs({ VpcIds }, options)).Vpcs,
  ),
  'ec2:vpc-endpoint': reader(
    'DescribeVpcEndpoints',
    'InvalidVpcEndpointId.NotFound',
    async (ec2, VpcEndpointIds, options) =>
      (await ec2.describeVpcEndpoints({ VpcEndpointIds }, options)).VpcEndpoints,
  ),
  'ec2:vpc-peering-connection': reader(
    'DescribeVpcPeeringConnections',
    ['InvalidVpcPeeringConnectionID.NotFound', 'InvalidVpcPeeringConnectionId.NotFound'],
    async (ec2, VpcPeeringConnectionIds, options) =>
      (
        await ec2.describeVpcPeeringConnections({ VpcPeeringConnectionIds }, options)
      ).VpcPeeringConnections?.map(({ Status, Tags }) => ({ State: Status?.Code, Tags })),
  ),
  'ec2:transit-gateway-attachment': reader(
    'DescribeTransitGatewayAttachments',
    'InvalidTransitGatewayAttachmentID.NotFound',
    async (ec2, TransitGatewayAttachmentIds, options) =>
      (await ec2.describeTransitGatewayAttachments({ TransitGatewayAttachmentIds }, options))
        .TransitGatewayAttachments,
  ),
  // An instant fleet, as Karpenter makes, stays on record. Its instances are listed themselves.
  'ec2:fleet': reader('DescribeFleets', 'InvalidFleetId.NotFound', async (ec2, FleetIds, options) =>
    (await ec2.describeFleets({ FleetIds }, options)).Fleets?.filter(
      ({ Type, FleetState = '' }) => Type !== 'instant' && !FleetState.startsWith('deleted'),
    ),
  ),
  'ec2:spot-instances-request': reader(
    'DescribeSpotInstanceRequests',
    'InvalidSpotInstanceRequestID.NotFound',
    async (ec2, SpotInstanceRequestIds, options) =>
      (await ec2.describeSpotInstanceRequests({ SpotInstanceRequestIds }, options))
        .SpotInstanceRequests,
  ),
};
