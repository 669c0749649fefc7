import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Plugin, defineConfig } from 'vite';

const LICENCES = 'THIRD-PARTY.txt';

/** Vite lists the licences of the page's own libraries. This adds those of the package. */
function packageLicences(): Plugin {
  const text = (): Buffer => readFileSync(join(import.meta.dirname, '../../dist', LICENCES));
  return { name: 'package-licences', writeBundle: ({ dir = '' }) => appendFileSync(join(dir, LICENCES), text()) };
}

/** Writes the service worker, with the list of this build's files. */
function serviceWorker(): Plugin {
  return {
    name: 'service-worker',
    writeBundle({ dir = '' }, bundle): void {
      const paths = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((path) =>
        statSync(join(dir, path)).isFile(),
      );
      const code = readFileSync(join(import.meta.dirname, 'service-worker.js'), 'utf8');
      const hash = paths
        .sort()
        .reduce((hash, path) => hash.update(readFileSync(join(dir, path))), createHash('sha256').update(code));
      const release = {
        version: hash.digest('hex').slice(0, 12),
        entry: Object.values(bundle).find((file) => file.type === 'chunk' && file.isEntry)?.fileName,
        files: Object.fromEntries(
          paths.map((path) => [path === 'index.html' ? './' : path, statSync(join(dir, path)).size]),
        ),
      };
      writeFileSync(join(dir, 'service-worker.js'), `const RELEASE = ${JSON.stringify(release)};\n${code}`);
    },
  };
}

export default defineConfig({
  // Relative URLs let the site work under any path.
  base: './',
  plugins: [packageLicences(), serviceWorker()],
  build: {
    outDir: '../dist',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    reportCompressedSize: false,
    modulePreload: { polyfill: false },
    license: { fileName: LICENCES },
  },
});
