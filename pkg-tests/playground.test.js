// The playground in Chromium. The parts share one browser.
import './playground/editing.js';
import './playground/stages.js';
import './playground/terminal.js';
import './playground/debugging.js';
import './playground/saving.js';
import './playground/loading.js';
import './playground/access.js';
