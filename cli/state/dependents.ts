import { addressesOf, describeDependents, findDependents } from '../../model/state/dependents.ts';
import { drawMermaid } from '../../model/state/mermaid.ts';
import { clean, print, printJson, type OutputOptions } from '../output.ts';
import { loadState } from './input.ts';

export async function showDependents(file: string, address: string, { output }: OutputOptions) {
  const state = await loadState(file);
  const found = findDependents(state, address);
  if (output === 'json') printJson({ format: state.format, items: describeDependents(found) });
  else if (output === 'mermaid') print([drawMermaid(found)]);
  else print(addressesOf(found).map(clean));
}
