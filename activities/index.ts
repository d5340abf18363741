import type { Dependencies } from './dependencies.ts';

export function createActivities(_dependencies: Dependencies) {
  return {};
}
