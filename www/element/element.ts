/** `<tabcc-example>`. It leaves the page's code as it is, and loads everything else on first use. */

import { TAG, gatherBlocks } from './blocks.ts';
import { type Chrome, createChrome } from './chrome.ts';
import { readExample } from './example.ts';
import type { Live } from './live.ts';
import { keyOf, load } from './saved.ts';

export function whenParsed(action: () => void): void {
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', action, { once: true });
  else queueMicrotask(action);
}

export function defineElement(): void {
  if (customElements.get(TAG)) return;
  class ExampleElement extends HTMLElement {
    #chrome: Chrome | undefined;
    #live: Promise<Live> | undefined;

    connectedCallback(): void {
      if (!this.#chrome) whenParsed(() => this.#draw());
      addEventListener('storage', this.#followOtherTab);
    }

    disconnectedCallback(): void {
      removeEventListener('storage', this.#followOtherTab);
      // An element that is only being moved is back by then.
      queueMicrotask(() => {
        if (!this.isConnected) void this.#live?.then((live) => live.suspend());
      });
    }

    readonly #followOtherTab = ({ key }: StorageEvent): void => {
      const isOurs = key === keyOf(this) && !this.hasAttribute('readonly');
      if (isOurs && this.#chrome) this.#use(this.#chrome, (live) => live.follow());
    };

    #draw(): void {
      if (this.#chrome) return;
      gatherBlocks(this);
      const chrome = (this.#chrome = createChrome(this.attachShadow({ mode: 'open' })));
      chrome.run.onclick = (): void => this.#use(chrome, (live) => live.runOrStop());
      chrome.edit.onclick = (): void => this.#use(chrome, (live) => live.edit(true));
      chrome.reset.onclick = (): void => this.#use(chrome, (live) => live.reset());
      try {
        const { isLibrary, isReadOnly, files } = readExample(this);
        [chrome.run.hidden, chrome.edit.hidden] = [isLibrary, isReadOnly || files.length === 0];
        if (!chrome.edit.hidden && load(this)) this.#use(chrome, (live) => live.edit(false));
      } catch (error) {
        chrome.run.hidden = chrome.edit.hidden = true;
        chrome.status.textContent = `This example cannot run: ${(error as Error).message}.`;
      }
    }

    #use(chrome: Chrome, action: (live: Live) => unknown): void {
      this.#live ??= import('./live.ts').then(({ Live }) => new Live(this, chrome));
      this.#live.catch(() => (this.#live = undefined));
      this.#live.then(action).catch((error: Error) => (chrome.status.textContent = error.message));
    }
  }
  customElements.define(TAG, ExampleElement);
}
