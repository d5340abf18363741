/** The `needs` of a finding that only a person can vouch for. */
export function unproven(cause: string, reason: string, leaks: string[] = []) {
  return { kind: 'delete-unproven' as const, cause, reason, leaks };
}
