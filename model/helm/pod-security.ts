// The baseline Pod Security Standard. Admission may exempt Unwind, or may not be set up at all.
import { z } from 'zod';
import { fieldsIn } from './hook-object.ts';

const BASELINE_CAPABILITIES =
  /^(AUDIT_WRITE|CHOWN|DAC_OVERRIDE|FOWNER|FSETID|KILL|MKNOD|NET_BIND_SERVICE|SETFCAP|SETGID|SETPCAP|SETUID|SYS_CHROOT)$/;
const SAFE_SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|keepalive_(time|intvl|probes)|fin_timeout)))$/;

const off = z.literal([false, 0, '']);
const confined = z.object({ type: z.enum(['RuntimeDefault', 'Localhost']).nullish() });

/** What each field may be, wherever it stands in a pod's spec. */
const ALLOWED = new Map<string, z.ZodType>(
  Object.entries({
    hostNetwork: off,
    hostPID: off,
    hostIPC: off,
    hostProcess: off,
    hostPort: off,
    hostPath: off,
    privileged: off,
    procMount: z.literal('Default'),
    capabilities: z.object({ add: z.array(z.string().regex(BASELINE_CAPABILITIES)).nullish() }),
    sysctls: z.array(z.object({ name: z.string().regex(SAFE_SYSCTLS) })),
    seccompProfile: confined,
    appArmorProfile: confined,
    seLinuxOptions: z.object({
      type: z
        .string()
        .regex(/^(container_((init|kvm|engine)_)?t)?$/)
        .nullish(),
      user: off.nullish(),
      role: off.nullish(),
    }),
    // The kubelet makes these calls, from the node's network.
    httpGet: z.object({ host: off.nullish() }),
    tcpSocket: z.object({ host: off.nullish() }),
    // Beyond the standard: it skips the scheduler, and with it the control plane's taints.
    nodeName: off,
  }),
);

/** The fields with which the pod would reach its node. */
export function privilegesOf(pod: { metadata: Record<string, unknown>; spec: unknown }): string[] {
  const inSpec = [...fieldsIn(pod.spec)].filter(
    ([key, value]) => value !== null && ALLOWED.get(key)?.safeParse(value).success === false,
  );
  const unconfined = [...fieldsIn(pod.metadata.annotations)].some(
    ([key, value]) => key.startsWith('container.apparmor.') && value === 'unconfined',
  );
  return [...new Set([...inSpec.map(([key]) => key), ...(unconfined ? ['appArmorProfile'] : [])])];
}
