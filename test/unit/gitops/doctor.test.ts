import { Examination } from '../../../activities/doctor/examination.ts';
import { examineGitOps } from '../../../activities/doctor/gitops.ts';

async function checks(gitops) {
  const exam = new Examination('preview');
  const api = { call: async () => ({ items: [{ metadata: { name: 'argocd' } }] }) };
  await examineGitOps(exam, api, { gitops });
  return exam.checks;
}

test('doctor names a namespace in gitops.namespaces that does not exist', async () => {
  expect(await checks(undefined)).toEqual([]);
  expect(await checks({ namespaces: ['argocd'] })).toMatchObject([{ status: 'ok' }]);
  const [misspelt] = await checks({ namespaces: ['argocd', 'argo-cd'] });
  expect(misspelt.status).toBe('warning');
  expect(JSON.stringify(misspelt)).toContain('no namespace argo-cd.');
});
