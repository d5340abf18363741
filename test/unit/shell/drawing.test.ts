import { stripVTControlCharacters } from 'node:util';
import * as fc from 'fast-check';
import { drawApproval } from '../../../cli/draw/approval.ts';
import { drawMermaid } from '../../../cli/draw/mermaid.ts';
import { shellWord } from '../../../cli/draw/parts.ts';
import { drawPlan } from '../../../cli/draw/plan.ts';
import type { Approval } from '../../../model/approval.ts';
import type { Plan, Step } from '../../../model/plan.ts';
import { Spec } from '../../../model/spec.ts';

const object = (kind: string, name: string) =>
  ({ system: 'kubernetes', kind, name, namespace: 'pr-1', uid: name }) as const;

function step(kind: string, name: string, fields: Partial<Step> = {}): Step {
  const usual = {
    stage: 1,
    phase: 'finalize',
    action: 'delete',
    reason: 'It has a finalizer.',
  } as const;
  return { id: name, target: object(kind, name), after: [], ...usual, ...fields };
}

function plan(steps: Step[], fields: Partial<Plan> = {}): Plan {
  const spec = Spec.parse({ name: 'pr-1', cluster: 'preview' });
  return {
    id: 'pl-1',
    createdAt: '',
    spec,
    steps,
    kept: [],
    refusals: [],
    notChecked: [],
    ...fields,
  };
}

/** The words alone, so that the result is the same on a terminal as in CI. */
const words = (lines: string[]) => stripVTControlCharacters(lines.join(' ')).replace(/\s+/g, ' ');

const after = [{ step: 'binding', reason: 'The binding uses it.' }];
const small = plan(
  [
    step('Instance', 'db', { stage: 2, after, approval: 'force-finalizer' }),
    step('Binding', 'binding'),
  ],
  { kept: [{ ...object('Secret', 'keep'), reason: 'It is retained.' }], notChecked: ['DNS.'] },
);

const huge = plan([
  ...Array.from({ length: 5000 }, (_, n) => step('Widget', `w${n}`)),
  step('Database', 'precious'),
]);

test('a plan shows its stages in order, with every reason', () => {
  expect(words(drawPlan(small))).toBe(
    'Plan for pr-1 on preview: 2 steps in 2 stages ' +
      '1. Let controllers finish their cleanup delete Binding pr-1/binding It has a finalizer. ' +
      '2. Let controllers finish their cleanup delete Instance pr-1/db [needs approval: force-finalizer] ' +
      'It has a finalizer. After Binding pr-1/binding: The binding uses it. ' +
      'Kept Secret pr-1/keep It is retained. Not checked - DNS.',
  );
});

test('a reason that steps share is given once, across kinds, other notes and stages', () => {
  const reason = "It belongs to the Helm release pr-1/shop, and goes before the release's record.";
  const kept = ['a', 'b'].map((name) => ({ ...object('Secret', name), reason: 'It is retained.' }));
  const steps = [
    step('Role', 'a', { reason }),
    step('Ingress', 'b', { reason, contents: { Ingress: 2, NetworkPolicy: 3, Secret: 1 } }),
    step('Widget', 'c'),
    step('Service', 'd', { reason }),
    step('Job', 'e', { reason, stage: 2 }),
  ];
  expect(words(drawPlan(plan(steps, { kept })))).toContain(
    'delete Role pr-1/a delete Service pr-1/d delete Ingress pr-1/b ' +
      `With it go 3 NetworkPolicies, 2 Ingresses, 1 Secret. Each of these 3: ${reason} ` +
      'delete Widget pr-1/c It has a finalizer. 2. Let controllers finish their cleanup ' +
      'delete Job pr-1/e Same reason as for Role pr-1/a. ' +
      'Kept Secret pr-1/a Secret pr-1/b Each: It is retained.',
  );
});

test('a huge plan stays short, and still shows the odd one out', () => {
  const lines = drawPlan(huge);
  expect(lines.length).toBeLessThan(30);
  expect(words(lines)).toContain('4990 more');
  expect(words(lines)).toContain('Database pr-1/precious');
  expect(words(drawPlan(huge, true))).toContain('Widget pr-1/w4999');
  expect(drawMermaid(huge).join('\n')).toMatch(/Widget, 5000 objects.*\n.*precious/);
});

test('a diagram has an edge for each dependency', () => {
  expect(drawMermaid(small)).toEqual(
    expect.arrayContaining(['  stage1 ==> stage2', '  n0 -->|"The binding uses it."| n1']),
  );
});

const hostile = fc.string({
  unit: fc.constantFrom(
    '\u001b[2J',
    '\u009b',
    '\r',
    '\n',
    '\u202e',
    '\u0007',
    '"',
    ']',
    '<b>',
    '`',
    '%%',
    'a',
  ),
});

const approval = (text: string): Approval => ({
  id: 'ap-1',
  kind: 'force-finalizer',
  state: 'pending',
  cause: '',
  askedAt: '',
  reason: `Why ${text}`,
  leaks: [`Leak ${text}`],
  targets: [{ ...object('Ingress', text), finalizer: text, change: text, lastError: text }],
  diagnosis: {
    controller: text,
    status: 'missing',
    summary: text,
    evidence: [text],
    lastError: text,
  },
});

test('text from a cluster cannot control the terminal or leave its label', async () => {
  await fc.assert(
    fc.property(hostile, (text) => {
      const edge = [{ step: 'first', reason: text }];
      const steps = [
        step('A', 'first'),
        step(text, text, { reason: text, after: edge, contents: { [text]: 1 } }),
      ];
      const drawn = plan(steps, {
        kept: [{ ...object(text, text), reason: text }],
        refusals: [{ reason: text }],
        notChecked: [text],
      });
      for (const line of [...drawPlan(drawn), ...drawApproval('td-1', approval(text), '')]) {
        expect(line.replace(/\p{Cc}\[\d+m/gu, '')).not.toMatch(/[\p{Cc}\u202e]/u);
      }
      for (const line of drawMermaid(drawn)) {
        expect(line).toMatch(/^[\w :#,=>[|-]+("[\w .,/#;-]*")?[\w :\]|]*$/);
      }
    }),
    { seed: 1 },
  );
});

test('an approval shows its targets, leaks and the exact command', () => {
  const text = words(drawApproval('td-1', approval('web'), ` --context ${shellWord("it's $x")}`));
  expect(text).toContain('Ingress pr-1/web finalizer web');
  expect(text).toContain('Leaks - Leak web');
  expect(text).toContain(`unwind approve td-1 ap-1 --context 'it'\\''s $x' --reason`);
});
