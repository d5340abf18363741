import type { Command } from 'commander';

export function registerGkeToken(program: Command): void {
  program
    .command('gke-token')
    .description("print a Google token, as a kubeconfig's credential plugin")
    .action(async () => {
      const { gkeToken } = await import('../actions/gke-token.ts');
      await gkeToken();
    });
}
