/** xterm.js makes `<style>` elements and style attributes, both of which a strict content security policy refuses. */

/** An inert element whose text goes to an adopted style sheet. */
function styleElement(view: Element): HTMLElement {
  const [root, sheet] = [view.getRootNode() as Document | ShadowRoot, new CSSStyleSheet()];
  const element = document.createElement('template');
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  element.remove = (): void =>
    void (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet));
  return Object.defineProperty(element, 'textContent', { set: (text: string) => sheet.replaceSync(text) });
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === 'style') this.style.cssText = value;
  else HTMLElement.prototype.setAttribute.call(this, name, value);
}

/** The document as xterm.js is to see it, in which it styles things by the means that a policy allows. */
export function documentWithoutStyleTags(view: Element): Document {
  const createElement = (tag: string): HTMLElement =>
    tag === 'style' ? styleElement(view) : Object.assign(document.createElement(tag), { setAttribute });
  return new Proxy(document, {
    get(target, name) {
      const value: unknown = name === 'createElement' ? createElement : Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}
