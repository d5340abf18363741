import { z } from 'zod';
import { parseDuration } from '../duration.ts';
import { messageOf } from '../errors.ts';
import { Duration, NamespaceName, PlainName } from '../fields.ts';
import { fillIn } from '../hooks/placeholders.ts';
import { parseSelector } from '../selector.ts';

const ONE_DAY_MS = 86_400_000;
const ACTIONS = ['command', 'job', 'http'] as const;

const example = (text: string) => fillIn(text, { name: 'pr-1', cluster: 'preview' });
const Argument = z.string().refine((text) => !text.includes('\0'), 'must have no NUL character');
const Pattern = z.string().regex(/^[\w.*:/-]+$/, 'must be a name, in which * stands for any text');

const Selector = z.string().superRefine((text, context) => {
  try {
    parseSelector(text);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

const HttpCall = z.strictObject({
  url: z
    .string()
    .trim()
    .refine(
      (text) => /^https?:\/\/[^/]/i.test(text) && URL.canParse(example(text)),
      'must be an http or https URL',
    ),
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']))
    .default('POST'),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "must be a header's name"),
      z
        .string()
        .trim()
        .regex(/^[\t -~]*$/, 'must be one line of printable ASCII'),
    )
    .default({}),
  body: z.string().optional(),
  /** Without it, any 2xx. */
  expectStatus: z.array(z.number().int().min(200).max(599)).min(1).optional(),
});
export type HttpCall = z.infer<typeof HttpCall>;

const Container = z.looseObject({ env: z.array(z.looseObject({ name: z.string() })).optional() });

/** The API server checks the rest, and `unwind doctor` asks it to. */
const JobSpec = z.looseObject({
  template: z.looseObject(
    {
      spec: z.looseObject({
        containers: z.array(Container).min(1),
        initContainers: z.array(Container).optional(),
      }),
    },
    { error: 'is required: job takes what a Job has under spec' },
  ),
});
export type JobSpec = z.infer<typeof JobSpec>;

export const HookSettings = z
  .strictObject({
    name: PlainName,
    when: z.enum(['before', 'drained', 'after']),
    match: Pattern.optional(),
    clusters: z.array(Pattern).min(1).optional(),
    /** On the labels of the environment's namespaces. */
    selector: Selector.optional(),
    command: z
      .array(Argument, { error: 'must be a list, such as [tofu, destroy]: there is no shell' })
      .refine(([program]) => !!program, 'must begin with a program')
      .optional(),
    job: JobSpec.optional(),
    /** Where the Job runs. */
    namespace: z
      .string()
      .refine((text) => NamespaceName.safeParse(example(text)).success, 'must be a namespace name')
      .optional(),
    http: HttpCall.optional(),
    env: z
      .record(z.string().regex(/^[A-Za-z_][\w.-]*$/, "must be a variable's name"), Argument)
      .default({}),
    timeout: Duration.refine(
      (text) => (parseDuration(text) ?? 0) <= ONE_DAY_MS,
      'must be at most 24h',
    ).default('30m'),
    retries: z.number().int().min(0).max(100).default(2),
  })
  .superRefine((hook, context) => {
    const problem = (path: string[], message: string) =>
      context.addIssue({ code: 'custom', path, message });
    if (ACTIONS.filter((action) => hook[action]).length !== 1)
      problem([], 'must have exactly one of command, job and http');
    if (hook.namespace && !hook.job) problem(['namespace'], 'is only for a job');
    if (hook.http && Object.keys(hook.env).length > 0)
      problem(['env'], 'is only for a command or a job; use http.headers');
  });
export type HookSettings = z.infer<typeof HookSettings>;

export const hookSettings = { hooks: z.array(HookSettings).default([]) };

export function hookProblems({ hooks, clusters }: { hooks: HookSettings[]; clusters: object }) {
  return hooks.flatMap(({ name, clusters: wanted = [] }, index) => [
    ...(hooks.findIndex((other) => other.name === name) < index
      ? [{ path: ['hooks', index, 'name'], message: `${name} is the name of an earlier hook` }]
      : []),
    // A misspelt cluster would leave the hook out of every teardown, without a word.
    ...wanted
      .filter((cluster) => !/[*:]/.test(cluster) && !Object.hasOwn(clusters, cluster))
      .map((cluster) => ({
        path: ['hooks', index, 'clusters'],
        message: `${cluster} is not under clusters`,
      })),
  ]);
}
