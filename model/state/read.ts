import { BadInput } from '../errors.ts';
import { isObject, parseExact } from './json.ts';
import type { Sha256 } from './pulumi/integrity.ts';
import { readPulumi } from './pulumi/read.ts';
import type { State } from './state.ts';
import { readTerraform } from './terraform/read.ts';

/** Reads either format. A `BadInput`'s message is a clause, to follow the file's name. */
export function readState(text: string, sha256: Sha256): State {
  const json = parseExact(text);
  const top = isObject(json.value) ? json.value : {};
  if ('encrypted_data' in top || 'encryption_version' in top) {
    throw new BadInput('it is encrypted OpenTofu state. `tofu state pull` prints it decrypted');
  }
  if ('sops' in top) throw new BadInput('it is encrypted with SOPS. Decrypt it first');
  if ('deployment' in top || 'checkpoint' in top) return readPulumi(top, json, sha256);
  if ('format_version' in top) {
    throw new BadInput('it is the output of `show -json`. Use that of `terraform state pull`');
  }
  if ('backend' in top && !('resources' in top)) {
    throw new BadInput('it holds only backend settings. Use the output of `terraform state pull`');
  }
  if ('lineage' in top || 'terraform_version' in top) return readTerraform(top, json);
  throw new BadInput(
    'it is not a state file. Use the output of `pulumi stack export` or `terraform state pull`',
  );
}
