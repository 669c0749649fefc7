/** Bundles the package's scripts into `dist`, beside the assets that `cargo xtask wasm` has put there. */

import { chmodSync, copyFileSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { type BuildOptions, type Plugin, build } from 'esbuild';

const ASSETS = 'dist/assets';
const { version } = JSON.parse(readFileSync('package.json', 'utf8')) as { version: string };
/** The folders of the npm packages whose code is in the bundles. */
const included = new Set<string>();

async function bundle(options: BuildOptions): Promise<void> {
  const usual: BuildOptions = { bundle: true, minify: true, target: 'es2022', format: 'esm', outdir: 'dist' };
  const { metafile } = await build({ ...usual, ...options, logLevel: 'warning', metafile: true });
  for (const input of Object.keys(metafile?.inputs ?? {})) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder) included.add(folder);
  }
}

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
      build.onResolve({ filter: /^\.\/assets\.js$/ }, ({ importer }) =>
        importer.includes('node_modules') ? undefined : { path: 'assets', namespace: 'assets' },
      );
      build.onLoad({ filter: /./, namespace: 'assets' }, () => ({ contents }));
    },
  };
}

/** Leaves the API in its own file, so that a site that uses both it and the element has one copy. */
const sharedApi: Plugin = {
  name: 'api',
  setup: (build) => build.onResolve({ filter: /^tabcc$/ }, () => ({ path: './index.js', external: true })),
};

for (const file of readdirSync('dist', { recursive: true, encoding: 'utf8' })) {
  if (/\.(js|ts)$/.test(file)) rmSync(`dist/${file}`);
}

// A classic script with no imports is an asset like any other, which every bundler copies and any origin can serve.
await bundle({ entryPoints: ['www/package/worker.ts'], outdir: ASSETS, entryNames: '[name]-[hash]', format: 'iife' });
const inNode: BuildOptions = { outdir: 'dist/node', platform: 'node' };
await Promise.all([
  bundle({ entryPoints: ['www/package/index.ts'], plugins: [assetList('./assets')] }),
  bundle({ entryPoints: ['www/element/embed.ts'], format: 'iife' }),
  bundle({
    entryPoints: { element: 'www/element/index.ts', frame: 'www/element/frame.ts' },
    splitting: true,
    chunkNames: 'element-[name]-[hash]',
    plugins: [sharedApi],
  }),
  bundle({
    ...inNode,
    entryPoints: ['www/package/node/index.ts', 'www/package/node/command.ts'],
    minify: false,
    plugins: [assetList('../assets')],
  }),
  bundle({ ...inNode, entryPoints: ['www/element/check-docs.ts'], plugins: [sharedApi] }),
]);
copyFileSync('www/element/frame.html', 'dist/frame.html');
chmodSync('dist/node/command.js', 0o755);
writeFileSync('target/bundled-packages.json', JSON.stringify([...included].sort()));
