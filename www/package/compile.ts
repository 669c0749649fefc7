/** `compile` and `inspect`, on the caller's side. */

import * as check from './arguments.ts';
import type { Compilation, Elf, Product, StageMethods } from './compile-types.ts';
import type { Remote } from './remote.ts';

const USUAL: Product[] = ['preprocessed', 'assembly', 'object', 'executable', 'map'];
const PRODUCTS: Product[] = [...USUAL, 'phases', 'macros', 'tree', 'layouts', 'ir', 'link'];

export function stageMethods(remote: Remote): StageMethods {
  return {
    async compile(options = {}) {
      check.options(options, ['files', 'target', 'flags', 'products', 'only', 'cwd']);
      const { files = {}, target, flags = [], products = USUAL, only, cwd = '.' } = options;
      check.expect(Array.isArray(flags), 'flags', "an array, such as ['-O2']");
      const areKnown = Array.isArray(products) && products.every((product: Product) => PRODUCTS.includes(product));
      check.expect(areKnown, 'products', `an array of any of ${PRODUCTS.join(', ')}`);
      const targetFlags = target === undefined ? [] : [`--target=${check.target(target, 'target')}`];
      const [json, ...binaries] = await remote.call('compile', {
        flags: [...targetFlags, ...flags.map((flag) => check.text(flag, 'each flag'))],
        cwd: check.text(cwd, 'cwd'),
        files: check.files(files, 'files'),
        products: [...products],
        only: only === undefined ? undefined : check.text(only, 'only'),
      });
      const compilation = JSON.parse(json) as Compilation;
      // The binaries come in the order in which they were made.
      for (const binary of [...compilation.units.map((unit) => unit.object), compilation.executable]) {
        if (binary) binary.bytes = binaries.shift() ?? new Uint8Array();
      }
      return compilation;
    },

    async inspect(file, options = {}) {
      const { syntax = 'att' } = check.options(options, ['syntax']);
      check.expect(['att', 'intel'].includes(syntax), 'syntax', "'att' or 'intel'");
      const isPath = typeof file === 'string';
      const bytes = isPath ? await remote.call('readFile', check.text(file, 'a path')) : check.bytes(file, 'a file');
      return JSON.parse(await remote.call('inspect', bytes, syntax === 'intel')) as Elf;
    },
  };
}
