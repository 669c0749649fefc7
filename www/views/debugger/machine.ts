/** The instructions around the program counter, and the registers, of which those that have changed are lit. */

import type { DebugInstruction, DebugSession } from 'tabcc';
import { h } from '../dom.ts';
import { highlight } from '../highlight.ts';
import { Rows } from '../rows.ts';
import { adopt, css } from '../theme.ts';

const STYLES = css`
  .tabcc-debugger {
    .machine {
      display: flex;
      flex: 1;
      min-height: 0;
      .tabcc-rows {
        flex: 3 1 0;
        + * + .tabcc-rows {
          flex: 2 1 0;
          border-left: 1px solid var(--border);
        }
      }
      @container (width < 520px) {
        flex-direction: column;
      }
    }
  }
`;

export interface MachinePanel {
  /** With no session, the program has ended. */
  draw(session: DebugSession | undefined): Promise<void>;
  /** Empties it, and forgets the registers' last values. */
  reset(): void;
}

export function createMachinePanel(panel: HTMLElement): MachinePanel {
  adopt(panel, STYLES);
  panel.classList.add('machine');
  let pc: string | undefined;
  let earlier = new Map<string, string>();
  const code = new Rows<DebugInstruction>(panel, {
    label: 'Instructions',
    draw: ({ address, text }) => [
      h('span.tabcc-quiet', `${address.slice(2)}  `),
      ...highlight(text.replace('\t', ' '), 'assembly'),
    ],
    isLit: ({ address }) => address === pc,
  });
  const registers = new Rows<{ name: string; value: string; text: string; isChanged: boolean }>(panel, {
    label: 'Registers',
    draw({ name, value, text }) {
      // A long number is an address, whose decimal form says nothing.
      const meaning = /^-?\d{8,}$/.test(text) ? '' : text.replace(value, '').trim();
      return [h('span.tabcc-name', name.padEnd(7)), value, h('span.tabcc-quiet', `  ${meaning}`)];
    },
    isLit: ({ isChanged }) => isChanged,
  });

  return {
    async draw(session) {
      const [instructions, values] = session
        ? await Promise.all([session.disassemble(), session.registers()])
        : [[], []];
      pc = session?.stop.frames[0]?.pc;
      code.show(instructions, 'The program has ended.');
      code.light();
      registers.show(values.map((now) => ({ ...now, isChanged: (earlier.get(now.name) ?? now.text) !== now.text })));
      earlier = new Map(values.map(({ name, text }) => [name, text]));
    },
    reset() {
      earlier.clear();
      code.show([]);
      registers.show([]);
    },
  };
}
