import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { listOf } from '../../../../model/text.ts';
import { uidOf, type ArmResource } from './arm.ts';
import { label } from './group-contents.ts';
import { earlier, type AzureRuleContext } from './scope.ts';

/** A question stands while its list only shrinks. Anything new on it makes a new question. */
export function approvalFor(
  context: AzureRuleContext,
  flagged: ArmResource[],
): Pick<CloudFinding, 'needs' | 'memo'> {
  const uids = flagged.map(uidOf).toSorted();
  const asked = earlier(context, 'Cluster', 'ResourceGroup').findLast(({ needs, memo }) => {
    const before = new Set(memo?.flagged?.split('\n'));
    return needs && uids.every((uid) => before.has(uid));
  });
  if (asked) return { needs: asked.needs, memo: { flagged: asked.memo?.flagged ?? '' } };
  const names = listOf(flagged.map(label), 200);
  return {
    needs: {
      kind: 'delete-unproven',
      cause: `aks-node-group:${context.clusterName}:${checksum(uids.join('\n'))}`,
      reason: `The node resource group takes along what a user put there, or meant to keep: ${names}. Move out whatever must stay.`,
      leaks: [],
    },
    memo: { flagged: uids.join('\n') },
  };
}

/** FNV-1a, 64 bits. */
function checksum(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (let at = 0; at < text.length; at++) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(at))) * 0x100000001b3n);
  }
  return hash.toString(16);
}
