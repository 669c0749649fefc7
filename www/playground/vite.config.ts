import { defineConfig } from 'vite';

export default defineConfig({
  // Relative URLs let the site work under any path.
  base: './',
  build: {
    outDir: '../dist',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    license: { fileName: 'THIRD-PARTY-PAGE.md' },
  },
  worker: { format: 'es' },
});
