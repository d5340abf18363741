// Three of Unwind's safety checks, and how to switch each off in a scratch copy of the built code.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot, scratchFolder } from '../lab/process.ts';
import type { Focus } from './generator.ts';

export interface SafetyCheck {
  /** Relative to dist. */
  file: string;
  /** Each text must be in the file exactly once. */
  edits: [from: string, to: string][];
  /** The environments that depend on the check. */
  focus: Focus;
  /** What the oracle must then say. */
  objection: RegExp;
}

export const SAFETY_CHECKS: Record<string, SafetyCheck> = {
  'retain-label': {
    file: 'model/protection.js',
    edits: [['return sets.some(', 'return false && sets.some(']],
    focus: { variation: 'an object is retained midway', reaction: 'approve' },
    objection: /^ConfigMap \S+ had to stay, and was deleted/,
  },
  'shared-dns-name': {
    file: 'model/cloud/dns/records.js',
    edits: [['asking.find(stays)', 'undefined']],
    focus: { variation: 'one DNS name with two sources', reaction: 'approve' },
    objection: /^DnsRecord .+ had to stay, and was deleted/,
  },
  'approval-before-forcing': {
    file: 'model/execution/next-actions.js',
    edits: [
      ["if (asked?.status.state !== 'approved') {", 'if (false) {'],
      ['approvalId: asked.status.id,', "approvalId: asked?.status.id ?? 'none',"],
    ],
    focus: { variation: "a role's owner changes midway", reaction: 'deny' },
    objection: /went without force-finalizer|was forced before the decision/,
  },
};

function switchOff({ file, edits }: SafetyCheck, code: string): string {
  return edits.reduce((text, [from, to]) => {
    const pieces = text.split(from);
    if (pieces.length === 2) return pieces.join(to);
    throw new Error(
      `The patch no longer applies: ${file} has \`${from}\` ${pieces.length - 1} times, and not once. Update infra/chaos/safety-checks.ts.`,
    );
  }, code);
}

/** Returns the copy's path. It is removed when this process exits. */
export function copyWithout(check: SafetyCheck, dist: string): string {
  const patched = switchOff(check, readFileSync(join(dist, check.file), 'utf8'));
  const folder = scratchFolder('unsafe');
  cpSync(dist, join(folder, 'dist'), { recursive: true });
  cpSync(join(projectRoot, 'package.json'), join(folder, 'package.json'));
  symlinkSync(join(projectRoot, 'node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'dist', check.file), patched);
  return join(folder, 'dist');
}
