// An account that hides what AWS manages. Here it hides everything of those kinds.
import type { Guard } from './call.ts';

const HIDING = /^Describe(Instances|Volumes|NetworkInterfaces)$/;

export const hidingManagedResources: Guard = async (call, next) => {
  if (!HIDING.test(call.action) || call.params.get('IncludeManagedResources') === 'true')
    return next(call);
  return {
    status: 200,
    headers: { 'content-type': 'text/xml' },
    body: `<${call.action}Response/>`,
  };
};
