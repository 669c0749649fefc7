/** Bundles the package's scripts into `dist`, beside the assets that `cargo xtask wasm` has put there. */

import { chmodSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { type BuildOptions, type Plugin, build } from 'esbuild';

const ASSETS = 'dist/assets';
const { version } = JSON.parse(readFileSync('package.json', 'utf8')) as { version: string };
const common: BuildOptions = { bundle: true, minify: true, target: 'es2022', logLevel: 'warning' };

/** Writes the module that `www/package/assets.d.ts` declares. Each URL is spelt out, as bundlers require. */
function assetList(folder: string): Plugin {
  const entries = readdirSync(ASSETS).map((file) => {
    const [name, size] = [file.replace(/-\w+\.\w+$/, ''), statSync(`${ASSETS}/${file}`).size];
    return `'${name}': { url: new URL('${folder}/${file}', import.meta.url), file: '${file}', size: ${size} }`;
  });
  const contents = `export const version = '${version}'; export const assets = { ${entries.join()} };`;
  return {
    name: 'assets',
    setup(build): void {
      build.onResolve({ filter: /^\.\/assets\.js$/ }, () => ({ path: 'assets', namespace: 'assets' }));
      build.onLoad({ filter: /./, namespace: 'assets' }, () => ({ contents }));
    },
  };
}

for (const file of readdirSync('dist', { recursive: true, encoding: 'utf8' })) {
  if (/\.(js|ts)$/.test(file)) rmSync(`dist/${file}`);
}

// A classic script with no imports is an asset like any other, which every bundler copies and any origin can serve.
await build({ ...common, entryPoints: ['www/package/worker.ts'], outdir: ASSETS, entryNames: '[name]-[hash]' });
await build({
  ...common,
  entryPoints: ['www/package/index.ts'],
  outdir: 'dist',
  format: 'esm',
  plugins: [assetList('./assets')],
});
await build({
  ...common,
  entryPoints: ['www/package/node/index.ts', 'www/package/node/command.ts'],
  outdir: 'dist/node',
  format: 'esm',
  platform: 'node',
  minify: false,
  plugins: [assetList('../assets')],
});
chmodSync('dist/node/command.js', 0o755);
