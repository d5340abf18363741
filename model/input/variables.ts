import { BadInput } from '../errors.ts';

export type Variables = Record<string, string | undefined>;

/** Replaces each `${NAME}`, once: a variable's value is never read again. `$${` gives `${`. */
export function expandVariables(
  text: string,
  variables: Variables,
  onValue?: (value: string) => void,
): string {
  return text.replace(/\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g, (match, name?: string) => {
    if (match === '$${') return '${';
    if (!name) throw new BadInput('has a "${" that is not ${NAME}; write "$${" for the text');
    const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
    // CI systems turn a missing variable into an empty one, and `preview${PR}` would then name
    // another environment.
    if (!value) {
      throw new BadInput(`the variable ${name} is ${value === '' ? 'empty' : 'not set'}`);
    }
    onValue?.(value);
    return value;
  });
}
