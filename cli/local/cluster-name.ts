/** A context's name can be an ARN or a URL, and a cluster's cannot. */
export function clusterNameOf(context: string): string {
  const plain = context.replace(/[^\w.-]+/g, '-').slice(-60);
  return plain.replace(/^[^a-z\d]+/i, '') || 'cluster';
}
