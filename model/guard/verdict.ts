import type { Named } from '../describe.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import { ALLOW_DELETE } from './exemptions.ts';
import type { Entry } from './object-index.ts';

/** Enough to recognise them by, in a warning that a terminal shows whole. */
export const MOST_NAMED = 3;
/** An object that was deleted this lately is probably being finalized at this moment. */
const FINALIZING_MS = 5000;
const IN_USE = 'is still in use';

export interface Verdict {
  outcome: 'allowed' | 'warned' | 'refused';
  sentences: string[];
  /** The verdict holds for as long as this controller and its parts stand. */
  reliesOn?: KubeObject;
  /** The cache is about to learn something that could change it. */
  provisional?: boolean;
}

export const ALLOWED: Verdict = { outcome: 'allowed', sentences: [] };

export function unsure(target: Named, ...sentences: string[]): Verdict {
  return {
    outcome: 'warned',
    sentences: [
      `Unwind's guard lets ${describe(target)} go, but it may still be needed.`,
      ...sentences,
    ],
  };
}

/** `why` reads after "because". */
export function refusal(
  target: Named,
  why: string,
  evidence: string,
  objects: Entry[],
  now: number,
): Verdict {
  const { kind, name, namespace } = target;
  const where = namespace ? ` -n ${namespace}` : '';
  return {
    outcome: 'refused',
    sentences: [
      `${describe(target)} ${IN_USE}, because ${why}.`,
      evidence,
      'Delete those objects first and wait until they are gone, or let `unwind down` remove everything in order.',
      `To delete it all the same, first run: kubectl annotate ${kind.toLowerCase()} ${name}${where} ${ALLOW_DELETE}=true`,
    ],
    provisional: objects.every(({ deletedAt = '' }) => now - Date.parse(deletedAt) < FINALIZING_MS),
  };
}

/** Why it was refused, without the ways out. */
export function groundsOf({ sentences }: Verdict): string[] {
  return sentences.slice(0, 2);
}

export function inWarnMode(verdict: Verdict): Verdict {
  if (verdict.outcome !== 'refused') return verdict;
  const note = `Unwind's guard lets it go only because it is in warn mode. Otherwise it would need the annotation ${ALLOW_DELETE}.`;
  return { outcome: 'warned', sentences: [...groundsOf(verdict), note] };
}

/** Whoever registers the webhook chooses its name, so only the wording identifies the guard. */
export function isGuardRefusal(message = ''): boolean {
  return message.includes(IN_USE) && message.includes(`${ALLOW_DELETE}=true`);
}

/** "A, B, C and 4 more", or "at least 4 more" when the count was cut short. */
export function namesOf(objects: Entry[], total: number, complete = true): string {
  const rest = total - objects.length;
  const others = rest > 0 ? [`${complete ? '' : 'at least '}${rest} more`] : [];
  return listOf([...objects.map(describe), ...others], Infinity);
}
