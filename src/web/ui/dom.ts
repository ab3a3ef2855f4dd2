// Builds elements. Strings only ever become text, never markup.

export type Child = Node | string | number | false | null | undefined | Child[];

type Properties<Element> = Partial<Omit<Element, "innerHTML" | "outerHTML" | "style" | "attributes">> & {
  class?: string;
  /** CSS properties by their CSS names. */
  style?: Record<string, string>;
  attributes?: Record<string, string>;
};

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  { class: className, style = {}, attributes = {}, ...properties }: Properties<HTMLElementTagNameMap[Tag]>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, children);
  return Object.assign(element, properties);
}

/** Replaces an element's children. */
export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...nodes(children));
}

function nodes(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined) return [];
  return [typeof child === "number" ? String(child) : child];
}

/** The value of a design token such as `--accent`, for drawing on a canvas. */
export function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
