/** The switches for the target, the level and memory checks, and the two command lines. Editing either keeps the other in step. */

import type { Target } from 'tabcc';
import { iconButton } from '../views/icons.ts';
import {
  atLevel,
  forTarget,
  isSanitized,
  settingsOf,
  withValgrind,
  withoutSanitizers,
  withoutValgrind,
} from './commands.ts';
import { element } from './page.ts';
import type { Workspace } from './workspace.ts';

/** Gives the function that draws them. */
export function setUpCommandBar(workspace: () => Workspace, run: () => void): () => void {
  const [target, level] = [element<HTMLSelectElement>('target'), element<HTMLSelectElement>('level')];
  const fields = {
    build: element<HTMLTextAreaElement>('build-command'),
    run: element<HTMLTextAreaElement>('run-command'),
  };

  target.onchange = (): void => {
    const [{ build }, chosen] = [workspace().settings, target.value as Target];
    workspace().configure({ target: chosen, build: build && forTarget(build, chosen) });
  };
  level.onchange = (): void => {
    const { build } = workspace().settings;
    workspace().configure({ level: level.value, build: build && atLevel(build, level.value) });
  };

  const checks = element<HTMLInputElement>('checks');
  checks.onchange = (): void => {
    const [{ build, run }, { checked }] = [workspace().settings, checks];
    workspace().configure({ checks: checked, build: checked ? build : build && withoutSanitizers(build) });
    const needsValgrind = checked && !isSanitized(workspace().buildCommand);
    if (run) workspace().configure({ run: needsValgrind ? withValgrind(run) : withoutValgrind(run) });
  };

  const lines = (['build', 'run'] as const).map((name) => {
    const field = fields[name];
    const reset = iconButton('undo', `Go back to the usual way to ${name === 'run' ? 'start' : name}`, () => {
      workspace().configure({ [name]: undefined });
      field.focus();
    });
    field.after(reset);
    field.oninput = (): void => {
      const line = field.value.replace(/\\?\n/g, ' ');
      workspace().configure(name === 'build' ? { build: line, ...settingsOf(line) } : { run: line });
    };
    field.onkeydown = (event): void => {
      if (event.key !== 'Enter' || event.isComposing) return;
      event.preventDefault();
      run();
    };
    return { name, field, reset };
  });

  return () => {
    const { settings, buildCommand, runCommand } = workspace();
    [target.value, level.value] = [settings.target, settings.level];
    const usesValgrind = settings.run === undefined ? settings.checks : withoutValgrind(runCommand) !== runCommand;
    checks.checked = usesValgrind || isSanitized(buildCommand);
    level.disabled = !/\b(cc|gcc|clang)\s/.test(buildCommand.replace(/CC='.*?'/, ''));
    for (const { name, field, reset } of lines) {
      const line = name === 'build' ? buildCommand : runCommand;
      if (field.value !== line) field.value = line;
      reset.hidden = settings[name] === undefined;
    }
  };
}
