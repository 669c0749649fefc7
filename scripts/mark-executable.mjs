// npm does this on install, but `npx tabcc` in a checkout runs the file where it lies.
import { chmodSync } from 'node:fs';

chmodSync(new URL('../dist/node/command.js', import.meta.url), 0o755);
