// How Argo CD deletes an Application: its finalizers, and the order in which it works.
import type { KubeObject } from '../kubernetes/object.ts';

const CASCADE = 'resources-finalizer.argocd.argoproj.io';
const PRE_DELETE = 'pre-delete-finalizer.argocd.argoproj.io';
const POST_DELETE = 'post-delete-finalizer.argocd.argoproj.io';
const IN_ORDER = [
  PRE_DELETE,
  CASCADE,
  POST_DELETE,
  `${PRE_DELETE}/cleanup`,
  `${POST_DELETE}/cleanup`,
];

export function isArgoCascadeFinalizer(finalizer: string): boolean {
  return finalizer.startsWith(CASCADE);
}

/** Argo CD adds this finalizer when the source has such a hook, and removes it once that has run. */
export function hasPreDeleteHook({ finalizers }: KubeObject): boolean {
  return finalizers.includes(PRE_DELETE);
}

/** Whether Argo CD has yet to start on this finalizer, because it works through them one at a time. */
export function awaitsEarlierFinalizer({ finalizers }: KubeObject, finalizer: string): boolean {
  const turnOf = (each: string) => IN_ORDER.indexOf(isArgoCascadeFinalizer(each) ? CASCADE : each);
  return finalizers.map(turnOf).some((turn) => turn >= 0 && turn < turnOf(finalizer));
}

export function syncWaveOf({ annotations }: KubeObject): number {
  const waves = ['argocd.argoproj.io/sync-wave', 'helm.sh/hook-weight'];
  return Number(
    waves.map((key) => annotations[key] ?? '').find((it) => /^[-+]?\d+$/.test(it)) ?? 0,
  );
}
