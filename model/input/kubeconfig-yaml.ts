// A kubeconfig's YAML, read as kubectl reads it. The parser's messages quote the file, credentials
// and all, so none of them is passed on.
import { parseAllDocuments } from 'yaml';
import { BadInput } from '../errors.ts';
import { FILE_LIMITS, requireWithinLimits } from './yaml-limits.ts';
import { problemAt, syntaxProblem } from './yaml-tree.ts';

/** With `failsafe`, every scalar stays text. A file may name thousands of clusters. */
export function parseKubeconfigYaml(text: string, schema: 'core' | 'failsafe'): unknown {
  requireWithinLimits(text, { ...FILE_LIMITS, tokens: Infinity });
  const [document] = parseAllDocuments(text, { schema, merge: true, uniqueKeys: false });
  const [error] = document?.errors ?? [];
  if (error) throw problemAt(text, error.linePos?.[0].line ?? 1, syntaxProblem(error.code));
  try {
    return document?.toJS() || {};
  } catch {
    throw new BadInput(
      'an alias or a merge key cannot be resolved; quote any value that starts with *',
    );
  }
}
