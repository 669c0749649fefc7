/** The one script tag. It is not a module, since many site generators can add only a plain script. */

const script = globalThis.document?.currentScript as HTMLScriptElement | null | undefined;
if (typeof document !== 'undefined') {
  // A plain script from another origin cannot import by a relative path.
  const url = script ? new URL('element.js', script.src).href : './element.js';
  const upgrades = script?.hasAttribute('data-upgrade') || (script && new URL(script.src).searchParams.has('upgrade'));
  void import(url).then((element: typeof import('./index.ts')) => upgrades && element.upgradeCodeBlocks());
}
