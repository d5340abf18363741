/** The state of a run, a sweep or a step, as the page words it. */
export function stateLabel(state: string): string {
  return state === 'awaiting-approval' ? 'needs approval' : state.replace('-', ' ');
}
