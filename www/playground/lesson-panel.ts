/** The list of lessons, and the open lesson's steps beside the editor. */

import type { Target } from 'tabcc';
import { type Child, fill, h } from '../views/dom.ts';
import { icon } from '../views/icons.ts';
import { forTarget } from './commands.ts';
import { LESSONS, type Lesson, type Step } from './lessons.ts';
import { attempt, element, openDialog } from './page.ts';
import { type Project, newProject } from './project.ts';

export interface LessonActions {
  start(project: Project): Promise<void>;
  type(command: string): Promise<void>;
  /** `path` is the file that the step's line is in. */
  show(step: Step, path: string): Promise<void>;
}

/** A step that names its own target keeps it. */
export function commandFor(command: string, target: Target): string {
  return command.includes('--target=') ? command : forTarget(command, target);
}

function projectOf({ id, title, files, build }: Lesson, target: Target): Project {
  const project = newProject(title, new Map(Object.entries(files)));
  return {
    ...project,
    target,
    lesson: id,
    open: Object.keys(files)[0] ?? '',
    build: build && forTarget(build, target),
  };
}

/** Text in which backticks mark code. */
function prose(text: string): Child[] {
  return text.split('`').map((part, index) => (index % 2 === 1 ? h('code', part) : part));
}

export function openLessons(target: Target, actions: LessonActions): void {
  const item = (lesson: Lesson, index: number): HTMLElement => {
    const onclick = (): Promise<void> => (dialog.close(), attempt(() => actions.start(projectOf(lesson, target))));
    return h(
      'li',
      h(
        'button.choice',
        { onclick },
        h('strong', `${index + 1}. ${lesson.title}`),
        h('span.tabcc-quiet', lesson.summary),
      ),
    );
  };
  const dialog = openDialog(
    'Lessons',
    h('p.tabcc-quiet', 'Each opens as a project of its own, and takes a few minutes.'),
    h('ol.choices', ...LESSONS.map(item)),
  );
}

export function drawLesson(id: string | undefined, target: Target, actions: LessonActions): void {
  const index = LESSONS.findIndex((lesson) => lesson.id === id);
  const [panel, lesson, next] = [element('lesson'), LESSONS[index], LESSONS[index + 1]];
  panel.hidden = !lesson;
  if (!lesson) return;

  function drawStep(step: Step): HTMLElement {
    const { text, command, view } = step;
    const line = command && commandFor(command, target);
    const title = step.fails ? 'Type this in the terminal. It is meant to fail.' : 'Type this in the terminal';
    return h(
      'li',
      h('p', ...prose(text)),
      line &&
        h('button.command', { title, onclick: () => attempt(() => actions.type(line)) }, icon('play'), h('code', line)),
      view &&
        h(
          'button.link',
          { onclick: () => attempt(() => actions.show(step, Object.keys(lesson?.files ?? {})[0] ?? '')) },
          `Show ${view.join(' › ')}`,
        ),
    );
  }

  fill(
    panel,
    h('p.tabcc-quiet', `Lesson ${index + 1} of ${LESSONS.length}`),
    h('h2', lesson.title),
    h('ol', ...lesson.steps.map(drawStep)),
    next &&
      h('button.next', { onclick: () => attempt(() => actions.start(projectOf(next, target))) }, `Next: ${next.title}`),
  );
}
