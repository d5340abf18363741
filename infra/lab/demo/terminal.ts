// What the demo shows: its remarks, the commands that it runs, and its question to the approver.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { styleText } from 'node:util';
import { tool } from '../process.ts';
import { cliPath, LAB_TOKENS, labEnv } from '../unwind.ts';

export const say = (text: string) => console.log(`\n${styleText('magenta', `# ${text}`)}`);

export class Terminal {
  readonly #env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  unwind(args: string[], token = LAB_TOKENS.requester): Promise<number | null> {
    return this.#run('unwind', [process.execPath, cliPath()], args, { UNWIND_TOKEN: token });
  }

  kubectl(args: string[]): Promise<number | null> {
    return this.#run('kubectl', [tool('kubectl')], args);
  }

  /** Puts the pending approval to the viewer, and follows the teardown to its end. */
  async decide(name: string): Promise<'approved' | 'denied'> {
    const approves = await askToApprove();
    const decision = approves
      ? ['approve', name, '--reason', 'the cloud is clean']
      : ['deny', name, '--reason', 'not today'];
    await this.unwind(decision, LAB_TOKENS.approver);
    await this.unwind(['status', name, '--wait']);
    return approves ? 'approved' : 'denied';
  }

  async #run(name: string, [command = '', ...first]: string[], args: string[], env = {}) {
    const shown = args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ');
    console.log(`\n${styleText('bold', `$ ${name} ${shown}`)}`);
    const child = spawn(command, [...first, ...args], {
      env: labEnv({ ...this.#env, ...env }),
      stdio: ['ignore', 'inherit', 'inherit'],
    });
    const stop = () => child.kill('SIGKILL');
    process.once('exit', stop);
    await once(child, 'exit');
    process.off('exit', stop);
    return child.exitCode;
  }
}

async function askToApprove(): Promise<boolean> {
  if (!process.stdin.isTTY) {
    say('It has stopped for a person. With no terminal to ask at, the demo plays the approver.');
    return true;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  terminal.on('SIGINT', () => process.exit(130));
  say('It has stopped for a person, and that is you. Both pages above show it waiting.');
  const answer = await terminal.question('Remove the finalizer? [y/N] ').catch(() => '');
  terminal.close();
  return /^y/i.test(answer.trim());
}
