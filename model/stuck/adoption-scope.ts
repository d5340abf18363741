// No imports: the page loads this file.

/** One teardown asks once about each cause, so it adopts more namespaces than it would delete. */
export const MAX_ADOPTED = 500;

/** Several are named after the first one's UID, since no other running teardown can cover that. */
export function adoptionScope(namespaces: { name: string; uid: string }[]) {
  const [first, ...others] = namespaces;
  return {
    name: first && others.length === 0 ? first.name : `stuck_${first?.uid.slice(0, 8)}`,
    namespaces: namespaces.map(({ name }) => name),
    terminating: namespaces.map(({ uid }) => uid),
  };
}
