// A stage's steps, with each reason that they share given once.
import { describe } from '../../model/describe.ts';
import type { Step } from '../../model/plan.ts';
import { count, listOf } from '../../model/text.ts';
import { clean, paint } from '../output.ts';
import { byKind, cutShort, indent, prose } from './parts.ts';

const MOST_WAITS = 3;

/** `why` is the part that other steps may share. */
interface Note {
  opening?: string;
  why?: string;
}

/** Draws the stages of one plan, in order, since a later one refers to what an earlier one said. */
export function stepDrawer(all: Step[], most?: number): (steps: Step[]) => string[] {
  const names = new Map(all.map(({ id, target }) => [id, describe(target)]));
  const firstSaidOf = new Map<string, string>();

  const say = ({ opening, why }: Note, subject: string) => {
    if (why === undefined) return opening;
    const earlier = firstSaidOf.get(why);
    if (!earlier) firstSaidOf.set(why, subject);
    const reference = `Same reason as for ${earlier}.`;
    const text = earlier && earlier !== subject && reference.length < why.length ? reference : why;
    return opening ? `${opening}: ${text}` : text;
  };
  const drawNotes = (notes: Note[], [first]: Step[], label: string) => {
    const subject = first ? describe(first.target) : '';
    const texts = notes.map((note, index) => `${index === 0 ? label : ''}${say(note, subject)}`);
    const lines = texts.flatMap((text) => prose(text, 'dim', 11));
    return indent(lines, 7);
  };

  const drawSharingReason = (steps: Step[]) => {
    const notes = new Map(steps.map((step) => [step, notesOf(step, names, most)]));
    const keyOf = (value: Note | Note[] | undefined) => JSON.stringify(value);
    const uses = Map.groupBy([...notes.values()].flat(), keyOf);
    const isCommon = (note: Note) => uses.get(keyOf(note))?.length === steps.length;
    const own = (step?: Step) => (step && notes.get(step)?.filter((it) => !isCommon(it))) || [];
    const groups = [...Map.groupBy(steps, (step) => keyOf(own(step))).values()];
    const [firstNotes = []] = notes.values();
    const each = (group: Step[]) => (group.length > 1 ? 'Each: ' : '');
    const label = groups.length > 1 ? `Each of these ${steps.length}: ` : each(steps);
    return [
      ...groups.flatMap((group) => [
        ...group.map(drawStep),
        ...drawNotes(own(group[0]), group, each(group)),
      ]),
      ...drawNotes(firstNotes.filter(isCommon), steps, label),
    ];
  };

  return (steps) => {
    // Cut like with like, so that a thousand of one kind cannot hide the one of another.
    const alike = Map.groupBy(steps, (it) => `${it.action} ${it.target.kind} ${it.approval}`);
    const cut = [...alike.values()].map((group) => cutShort(group, ({ target }) => target, most));
    const shown = cut.flatMap((it) => it.shown);
    return [
      ...[...Map.groupBy(shown, ({ reason }) => reason).values()].flatMap(drawSharingReason),
      ...cut.flatMap(({ rest }) => rest),
    ];
  };
}

function drawStep({ action, target, approval }: Step): string {
  const verb = paint(action === 'delete' ? 'red' : 'yellow', action.padEnd(6));
  const flag = approval ? paint('yellow', `  [needs approval: ${approval}]`) : '';
  return `${verb} ${clean(describe(target))}${flag}`;
}

function notesOf(step: Step, names: Map<string, string>, most = 10): Note[] {
  const { reason, approvalReason, after, contents = {}, alsoDeletes = [] } = step;
  const waits = [...Map.groupBy(after, (edge) => edge.reason)].map(([why, edges]): Note => {
    const opening = `After ${listOf(edges.map((edge) => names.get(edge.step) ?? edge.step))}`;
    return why === reason ? { opening: `${opening}.` } : { opening, why };
  });
  const more = waits.length - MOST_WAITS;
  const elsewhere = listOf(alsoDeletes.map(describe), most);
  const facts = [
    more > 0 && `… and ${count(more, 'more reason')} to wait`,
    Object.keys(contents).length > 0 && `With it go ${byKind(contents)}.`,
    elsewhere && `Outside the environment's namespaces, it also deletes ${elsewhere}.`,
  ];
  return [
    { why: reason },
    ...(approvalReason ? [{ opening: 'It needs approval', why: approvalReason }] : []),
    ...waits.slice(0, MOST_WAITS),
    ...facts.flatMap((fact) => (fact ? [{ opening: fact }] : [])),
  ];
}
