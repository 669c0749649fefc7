/** Drives a debug session: steps both ways, a timeline, and the program's memory, variables and registers. */

import type { DebugSession, DebugStop, MemoryPicture, Motion, Position } from 'tabcc';
import { createMachinePanel } from './debugger/machine.ts';
import { createVariablesPanel } from './debugger/variables.ts';
import { checkbox, fill, h } from './dom.ts';
import { type IconName, iconButton } from './icons.ts';
import { createMemoryPicture } from './memory-picture.ts';
import { drawReport } from './report.ts';
import { createTabs } from './tabs.ts';
import { css, mount } from './theme.ts';

const STYLES = css`
  .tabcc-debugger {
    .motions {
      display: flex;
      gap: 1px;
      padding-right: 8px;
      border-right: 1px solid var(--border);
      color: var(--accent);
    }
    input[type='range'] {
      flex: 1 1 90px;
      min-width: 0;
      accent-color: var(--accent);
    }
    .where {
      flex: 1;
      overflow: hidden;
      color: var(--quiet);
      text-align: right;
      text-overflow: ellipsis;
      white-space: nowrap;
      @container (width < 560px) {
        flex-basis: 100%;
        text-align: left;
      }
    }
    .tabcc-bar:has(> .where) {
      flex-wrap: wrap;
    }
    .findings {
      flex: none;
      max-height: 40%;
      overflow: auto;
    }
  }
`;

export interface DebuggerOptions {
  /** The program has stopped here, or is running or has ended. */
  onPosition(position: Position | undefined, stop?: DebugStop): void;
  /** The user asked to see a line. */
  goTo(position: Position): void;
  /** The user ended the session. */
  onClose(): void;
}

export interface DebuggerView {
  readonly element: HTMLElement;
  /** Takes up a session, and if it `continues`, runs it to its first breakpoint. */
  start(session: DebugSession, continues?: boolean): Promise<void>;
  /** Obeys F5, F10 and F11, with Shift for backwards. Gives whether the key was one of them. */
  press(event: KeyboardEvent): boolean;
}

const MOTIONS: [icon: IconName, label: string, key: string, motion: Motion, reverse: boolean][] = [
  ['playBack', 'Continue backwards', 'Shift+F5', 'continue', true],
  ['overBack', 'Step back', 'Shift+F10', 'next', true],
  ['over', 'Step over', 'F10', 'next', false],
  ['into', 'Step into', 'F11', 'step', false],
  ['out', 'Step out', 'Shift+F11', 'finish', false],
  ['play', 'Continue', 'F5', 'continue', false],
];

const NOTHING: MemoryPicture = { frames: [], globals: [], heap: [], isPartial: false };

function describe({ reason, frames, exit, signal, value }: DebugStop): string {
  if (reason === 'exited') return `Exited with status ${exit?.exitCode ?? 0}. You can still go back.`;
  const frame = frames.find((frame) => frame.position) ?? frames[0];
  const place = frame?.position
    ? `line ${frame.position.line} of ${frame.function ?? frame.position.file}`
    : (frame?.function ?? frame?.pc);
  const verbs = {
    breakpoint: 'Breakpoint at',
    signal: `${signal ?? 'A signal'} at`,
    report: 'Error at',
    'history-start': 'The earliest moment, at',
  };
  const result = reason === 'finish' && value ? `, given ${value.new}` : '';
  return `${reason in verbs ? verbs[reason as keyof typeof verbs] : 'Paused at'} ${place ?? 'an unknown place'}${result}`;
}

export function createDebuggerView(parent: ParentNode, options: DebuggerOptions): DebuggerView {
  const element = mount(parent, 'tabcc-debugger', STYLES);
  let session: DebugSession | undefined;
  let [isMoving, byInstruction] = [false, false];
  let tab: keyof typeof panels = 'memory';

  const buttons = MOTIONS.map(([name, label, key, motion, reverse]) =>
    Object.assign(
      iconButton(name, label, () => void move(motion, reverse)),
      { title: `${label} (${key})` },
    ),
  );
  const pause = iconButton('pause', 'Pause', () => session?.pause());
  const timeline = h('input', { type: 'range', ariaLabel: 'Time', title: 'Drag through the run so far' });
  const granularity = checkbox('By instruction', false, (checked) => {
    byInstruction = checked;
    if (checked) choose('machine');
  });
  const close = iconButton('close', 'Stop debugging', options.onClose);
  const [bar, where] = [h('div.tabcc-bar'), h('p.where', { role: 'status' })];
  const findings = h('div.findings');
  const panels = {
    memory: h('div.tabcc-page', { tabIndex: 0, role: 'group', ariaLabel: 'Stack and heap' }),
    variables: h('div.tabcc-page'),
    machine: h('div'),
  };
  element.append(
    h('div.tabcc-bar', h('div.motions', ...buttons, pause), granularity, timeline, close),
    bar,
    findings,
    ...Object.values(panels),
  );
  const tabs = createTabs(bar, 'Debugger', { memory: 'Memory', variables: 'Variables', machine: 'Registers' }, choose);
  bar.append(where);

  const picture = createMemoryPicture(panels.memory);
  const variables = createVariablesPanel(panels.variables, () => void drawPanel());
  const machine = createMachinePanel(panels.machine);

  async function drawState(session: DebugSession): Promise<void> {
    const hasEnded = session.stop.reason === 'exited';
    if (tab === 'machine') return machine.draw(hasEnded ? undefined : session);
    const state = hasEnded ? NOTHING : await session.picture();
    return tab === 'memory' ? picture.draw(state) : variables.draw(state, session);
  }

  async function drawPanel(): Promise<void> {
    const current = session;
    if (!current || isMoving) return;
    await drawState(current).catch((error: Error) => session === current && fill(where, error.message));
  }

  function choose(name: keyof typeof panels): void {
    tabs.mark((tab = name));
    for (const [other, panel] of Object.entries(panels)) panel.hidden = other !== name;
    void drawPanel();
  }

  function setMoving(moving: boolean): void {
    isMoving = moving;
    // A disabled button would lose the focus between two steps.
    for (const button of buttons) button.ariaDisabled = String(moving);
    pause.disabled = !moving;
  }

  async function travel(go: (session: DebugSession) => Promise<DebugStop>): Promise<void> {
    const current = session;
    if (!current || isMoving) return;
    setMoving(true);
    const slow = setTimeout(() => (fill(where, 'Running…'), options.onPosition(undefined)), 150);
    const stop = await go(current).catch((error: Error) => error);
    clearTimeout(slow);
    if (session !== current) return;
    setMoving(false);
    if (stop instanceof Error) return fill(where, stop.message);
    fill(where, describe(stop));
    [timeline.min, timeline.max, timeline.value] = [...stop.history, stop.time].map(String) as [string, string, string];
    fill(findings);
    const card = stop.report && drawReport(findings, stop.report, options.goTo);
    if (stop.report?.notes.some((note) => note.role === 'freed')) {
      const onclick = (): void => void travel((session) => session.reverseToFree());
      card?.append(h('p', h('button', { onclick }, 'Go back to the free')));
    }
    options.onPosition(stop.frames.find((frame) => frame.position)?.position, stop);
    await drawPanel();
  }

  function move(motion: Motion, reverse: boolean): Promise<void> {
    const fine = byInstruction && (motion === 'next' || motion === 'step') ? (`${motion}i` as const) : motion;
    return travel((session) => session.resume(fine, { reverse }));
  }

  timeline.onchange = (): void => void travel((session) => session.seek(timeline.valueAsNumber));
  choose(tab);

  return {
    element,
    start(latest, continues = true) {
      session = latest;
      // The last program's state must not pass for this one's.
      machine.reset();
      fill(findings);
      picture.draw(NOTHING);
      void variables.draw(NOTHING);
      setMoving(false);
      return continues ? move('continue', false) : travel(async () => latest.stop);
    },
    press(event) {
      const found = MOTIONS.find(([, , key]) => key === `${event.shiftKey ? 'Shift+' : ''}${event.key}`);
      if (found) void move(found[3], found[4]);
      return Boolean(found);
    },
  };
}
