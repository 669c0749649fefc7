/** Building elements. Strings always become text, and never markup. */

export type Child = Node | string | false | null | undefined;

type Properties<E> = Partial<Omit<E, 'style' | 'children' | 'attributes'>> & {
  /** Set one by one, which a content security policy allows. */
  style?: Record<string, string>;
  attributes?: Record<string, string>;
};

/** `selector` is a tag with any classes, such as `span.name.quiet`. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  properties: Properties<HTMLElementTagNameMap[Tag]> | Child = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag as Tag);
  if (classes.length > 0) element.className = classes.join(' ');
  if (properties && typeof properties === 'object' && !(properties instanceof Node)) {
    const { style = {}, attributes = {}, ...rest } = properties;
    for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    Object.assign(element, rest);
  } else {
    children.unshift(properties);
  }
  element.append(...present(children));
  return element;
}

export function svg(tag: string, attributes: Record<string, string | number>, ...children: Child[]): SVGElement {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...present(children));
  return element;
}

function present(children: Child[]): (Node | string)[] {
  return children.filter((child): child is Node | string => Boolean(child));
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...present(children));
}

export function checkbox(label: string, checked: boolean, change: (checked: boolean) => void): HTMLLabelElement {
  const input = h('input', { type: 'checkbox', checked, onchange: () => change(input.checked) });
  return h('label.tabcc-check', input, label);
}

/** `choices` maps values to their labels. */
export function select(
  label: string,
  choices: Record<string, string>,
  change: (value: string) => void,
): HTMLSelectElement {
  const element = h('select', { ariaLabel: label, title: label, onchange: () => change(element.value) });
  element.append(...Object.entries(choices).map(([value, text]) => h('option', { value }, text)));
  return element;
}

/** For a field that holds code, in which a phone must not curl quotes or correct words. */
export const VERBATIM = { autocomplete: 'off', autocapitalize: 'off', autocorrect: 'off', spellcheck: 'false' };
