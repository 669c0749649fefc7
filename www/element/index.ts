/** `import 'tabcc/element'` defines `<tabcc-example>`. Where there is no page, as on a server, it does nothing. */

import { TAG, gatherBlocks, wrapPrograms } from './blocks.ts';
import { defineElement, whenParsed } from './element.ts';

export { configureExamples } from './settings.ts';

/** Makes an example of each fenced C block that defines `main`, now and whenever the page changes. */
export function upgradeCodeBlocks(): void {
  const upgrade = (): void => {
    document.querySelectorAll(TAG).forEach(gatherBlocks);
    wrapPrograms(document.body);
  };
  const hasCode = (node: Node): boolean =>
    node instanceof Element && (node.matches('pre') || !!node.querySelector('pre'));
  whenParsed(() => {
    upgrade();
    const observer = new MutationObserver((changes) => {
      if (changes.some(({ addedNodes }) => [...addedNodes].some(hasCode))) upgrade();
      observer.takeRecords();
    });
    observer.observe(document.body, { childList: true, subtree: true });
  });
}

if (typeof customElements !== 'undefined') defineElement();
