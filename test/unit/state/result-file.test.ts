import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { checkDestination } from '../../../cli/state/result-file.ts';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'unwind-out-'));
});
afterEach(() => rmSync(folder, { recursive: true }));

function put(name: string, content = '') {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
}
const writing = (out: string) => () => checkDestination(join(folder, out), []);

test.each([
  ['terraform.tfstate', 'main.tf'],
  ['terraform.tfstate', 'main.tofu'],
  ['terraform.tfstate', 'cdk.tf.json'],
  ['terraform.tfstate', '.terraform/environment'],
  ['terraform.tfstate', 'terraform.tfstate'],
  ['.terraform/terraform.tfstate', '.terraform/environment'],
  ['terraform.tfstate.d/dev/terraform.tfstate', 'terraform.tfstate.d/dev/x'],
  ['.pulumi/stacks/shop/new.json', '.pulumi/stacks/shop/dev.json'],
])('%s is refused where there is %s', (out, sign) => {
  put(sign);
  expect(writing(out)).toThrow('belongs to a backend');
});

test('a link to the folder hides no backend', () => {
  put('.pulumi/stacks/shop/dev.json');
  symlinkSync(join(folder, '.pulumi/stacks/shop'), join(folder, 'link'));
  expect(writing('link/dev.json')).toThrow('belongs to a backend');
});

test("a local backend's own path and workspaces are refused, whatever their names", () => {
  const config = { path: 'state/live.json', workspace_dir: 'spaces' };
  put('.terraform/terraform.tfstate', JSON.stringify({ backend: { type: 'local', config } }));
  put('state/x');
  expect(writing('state/live.json')).toThrow('belongs to a backend');
  expect(writing('spaces/dev/terraform.tfstate')).toThrow('belongs to a backend');
  expect(writing('state/pruned.json')).not.toThrow();
});

test('the name is harmless in a plain folder, as is another name beside a configuration', () => {
  put('main.tf');
  put('plain/notes.txt');
  expect(writing('plain/terraform.tfstate')).not.toThrow();
  expect(writing('pruned.tfstate')).not.toThrow();
});
