import { BadInput } from './errors.ts';

export interface Requirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: string[];
}

/** The structured form that Kubernetes objects use. */
export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: Requirement[];
}

const NAME = '[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?';
const KEY = `(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME}`;
const COMPARISON = new RegExp(`^(${KEY})\\s*(==|=|!=)\\s*(${NAME})?$`);
const SET = new RegExp(`^(${KEY})\\s+(in|notin)\\s*\\(\\s*(${NAME}(?:\\s*,\\s*${NAME})*)\\s*\\)$`);
const PRESENCE = new RegExp(`^(!?)\\s*(${KEY})$`);

/** Reads kubectl's `-l` syntax. */
export function parseSelector(text: string): Requirement[] {
  return splitTerms(text).map((term): Requirement => {
    const [, key = '', operator, value = ''] = COMPARISON.exec(term) ?? SET.exec(term) ?? [];
    if (operator) {
      const negated = operator === '!=' || operator === 'notin';
      return { key, operator: negated ? 'NotIn' : 'In', values: value.split(/\s*,\s*/) };
    }
    const [, not, name] = PRESENCE.exec(term) ?? [];
    if (name) return { key: name, operator: not ? 'DoesNotExist' : 'Exists' };
    throw new BadInput(`${JSON.stringify(term)} is not a label selector term`);
  });
}

/** An unset variable in `env=$PR` leaves an empty value, which must not count as naming anything. */
export function hasEqualityTerm(text: string): boolean {
  return splitTerms(text).some((term) => {
    const [, , operator, value] = COMPARISON.exec(term) ?? [];
    return operator !== '!=' && value !== undefined;
  });
}

function splitTerms(text: string): string[] {
  return text.split(/,(?![^(]*\))/).map((term) => term.trim());
}

export function matchesSelector(
  labels: Record<string, string>,
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
): boolean {
  const meets = ({ key, operator, values = [] }: Requirement) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === 'Exists') return value !== undefined;
    if (operator === 'DoesNotExist') return value === undefined;
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  };
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(meets)
  );
}
