/** xterm.js makes `<style>` elements and style attributes, both of which a strict content security policy refuses. */

/** Keeps a style element out of the page, and sends its text to an adopted sheet. */
function divert(style: HTMLStyleElement, root: Document | ShadowRoot): HTMLStyleElement {
  const sheet = new CSSStyleSheet();
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  style.remove = (): void => {
    root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet);
  };
  return Object.defineProperty(style, 'textContent', { set: (text: string) => sheet.replaceSync(text) });
}

/**
 * The document as xterm.js is to see it. Its viewport takes a style element from the real document all the same, so
 * those are caught as they are added.
 */
export function documentWithoutStyleTags(view: Element): Document {
  const methods = {
    appendChild(this: HTMLElement, child: Node): Node {
      if (child instanceof HTMLStyleElement) return divert(child, view.getRootNode() as Document | ShadowRoot);
      return HTMLElement.prototype.appendChild.call(this, child);
    },
    setAttribute(this: HTMLElement, name: string, value: string): void {
      if (name === 'style') this.style.cssText = value;
      else HTMLElement.prototype.setAttribute.call(this, name, value);
    },
  };
  const createElement = (tag: string): HTMLElement => Object.assign(document.createElement(tag), methods);
  return new Proxy(document, {
    get(target, name) {
      const value: unknown = name === 'createElement' ? createElement : Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}
