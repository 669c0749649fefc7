/** The playground. This file decides which project is open, keeps it saved, and connects the page's buttons. */

import { type Toolchain, createToolchain } from 'tabcc';
import { type IconName, icon } from '../views/icons.ts';
import { adopt } from '../views/theme.ts';
import { addFiles, askForNewFile } from './file-list.ts';
import { isNarrow, setUpDivider, setUpTheme, showSidebar } from './layout.ts';
import type { LessonActions } from './lesson-panel.ts';
import { workOffline } from './offline.ts';
import { askToConfirm, attempt, element, messageOf, notify, saveAs, withdraw } from './page.ts';
import { showDownload, whileShowing } from './progress.ts';
import { InputError, type Project, checkFiles, newProject } from './project.ts';
import { fromFragment } from './share-format.ts';
import { Saver, lastProject } from './store.ts';
import { type StoredProject, fromStored } from './stored-format.ts';
import { type Upload, dropped, readUploads, withoutWrapping } from './upload.ts';
import { Workbench } from './workbench.ts';
import type { Change } from './workspace.ts';

/** The rest of the site is fetched for offline use after the first run, or after this long without one. */
const MILLISECONDS_BEFORE_OFFLINE = 5000;

adopt(document.body);
for (const button of document.querySelectorAll<HTMLElement>('[data-icon]'))
  button.prepend(icon(button.dataset.icon as IconName));

let root: Promise<Toolchain> | undefined;
let saver: Saver | undefined;
let fileCount = 0;
const workbench = new Workbench(connect, noteChange);

/** Each project has files of its own, on the one worker. */
async function connect(): Promise<Toolchain> {
  root ??= createToolchain({ preload: workbench.workspace.settings.target, onProgress: showDownload });
  root.catch(() => (root = undefined));
  return (await root).createSibling();
}

function noteChange(change: Change): void {
  if (change !== 'open' && change !== 'products') saver?.noteChange();
  if (change !== 'text') drawProject();
}

const lessonActions: LessonActions = {
  start: (project) => open(project),
  type: (command) => workbench.typeInTerminal(command),
  show: (step, path) => workbench.showStep(step, path),
};
let drawnLesson = '';

function drawProject(): void {
  const { name, lesson, target, files } = workbench.workspace.project;
  element('project-name').textContent = name;
  document.title = `${name} · tabcc`;
  if (fileCount <= 1 && files.size > 1 && !isNarrow()) showSidebar(true);
  fileCount = files.size;
  if (drawnLesson === `${lesson} ${target}`) return;
  drawnLesson = `${lesson} ${target}`;
  element('lesson').hidden = lesson === undefined;
  if (lesson !== undefined)
    void attempt(async () => (await import('./lesson-panel.ts')).drawLesson(lesson, target, lessonActions));
}

/** Gives whether it is safe to leave the open project. */
async function saveOrGiveUp(): Promise<boolean> {
  await saver?.save();
  return (
    !saver?.hasUnsaved ||
    askToConfirm('Not saved', 'This project could not be saved, so its latest changes would be lost.', 'Go on')
  );
}

async function exportZip(): Promise<void> {
  const { name, files } = workbench.workspace.project;
  const zip = await whileShowing(
    'Making the zip…',
    import('./zip.ts').then(({ toZip }) => toZip(files)),
  );
  saveAs(`${name.replaceAll('/', '-')}.zip`, zip);
}

function reportUnsaved(error: unknown): void {
  const isFull = error instanceof DOMException && error.name === 'QuotaExceededError';
  const cause = isFull ? "This browser's storage for the site is full." : 'This browser refuses to store it.';
  element('saved').textContent = 'Not saved';
  notify(`Your work is not being saved. ${cause}`, {
    topic: 'storage',
    isError: true,
    action: ['Export zip', exportZip],
  });
}

/** A reload opens the same project, and no longer the link that it may have come from. */
function remember(id: string | undefined): void {
  if (location.hash || (history.state as { id?: string } | null)?.id !== id)
    history.replaceState({ id }, '', location.pathname + location.search);
}

async function open(project: Project, stored?: StoredProject): Promise<void> {
  if (!(await saveOrGiveUp())) return;
  workbench.open(project);
  const { workspace } = workbench;
  let hasAskedToPersist = false;
  saver = new Saver(stored, {
    project: () => workspace.project,
    saved(id) {
      remember(id);
      withdraw('storage');
      element('saved').textContent = 'Saved in this browser';
      if (!hasAskedToPersist) void navigator.storage?.persist?.();
      hasAskedToPersist = true;
    },
    failed: reportUnsaved,
    forked(name) {
      workspace.configure({ name });
      notify(`Another tab changed this project too. Both versions are kept, and this one is now “${name}”.`, {
        topic: 'fork',
        isError: true,
      });
    },
    replaced: (latest) => workspace.replace(latest),
  });
  if (stored || project.lesson !== undefined) remember(stored?.id);
  element('saved').textContent = stored ? 'Saved in this browser' : '';
  showSidebar(project.lesson !== undefined || (project.files.size > 1 && !isNarrow()));
  drawProject();
}

async function create(project: Project): Promise<void> {
  await open(project);
  saver?.noteChange();
}

async function openLast(): Promise<void> {
  const stored = await lastProject().catch(reportUnsaved);
  try {
    await open(stored ? fromStored(stored) : newProject(), stored ?? undefined);
  } catch (error) {
    await open(newProject());
    notify(messageOf(error), { isError: true });
  }
}

/** Gives whether the address held a project. */
async function openLink(): Promise<boolean> {
  const project = await fromFragment(location.hash).catch((error: unknown) =>
    notify(messageOf(error), { topic: 'link', isError: true }),
  );
  if (!project) return false;
  await open(project);
  notify('This project came from a link. Nothing has been run, and your own projects are as they were.', {
    topic: 'link',
  });
  return true;
}

/** A zip or a folder becomes a project of its own. Loose files join the open one. */
async function take(uploads: Upload[]): Promise<void> {
  const isZip = ([path]: Upload): boolean => /^[^/]*\.zip$/i.test(path);
  const loose = uploads.filter((upload) => !isZip(upload));
  if (uploads.length === 0) throw new InputError('There were no files in that.');
  const files = await readUploads(loose);
  const unwrapped = withoutWrapping(files);
  checkFiles(files);
  await started;
  if (unwrapped !== files) await create(newProject(loose[0]?.[0].split('/')[0], unwrapped));
  else if (files.size > 0) await addFiles(workbench.workspace, files);
  for (const [name, file] of uploads.filter(isZip)) {
    const reading = import('./zip.ts').then(({ fromZip }) => fromZip(file, name));
    await create(
      newProject(name.slice(0, -'.zip'.length).normalize(), await whileShowing(`Reading ${name}…`, reading)),
    );
  }
}

async function openProjects(): Promise<void> {
  await saver?.save();
  await (
    await import('./dialogs.ts')
  ).openProjects({
    get current() {
      return { id: saver?.id ?? '', name: workbench.workspace.settings.name };
    },
    open: (stored) => open(fromStored(stored), stored),
    create,
    rename: (name) => workbench.workspace.configure({ name }),
    leave: openLast,
    pickZip: () => element('picker').click(),
    exportZip,
  });
}

/** A file may be dropped on the splash screen, and then waits for a project to be open. */
function acceptFiles(): void {
  const picker = element<HTMLInputElement>('picker');
  picker.onchange = async (): Promise<void> => {
    await attempt(() => take([...(picker.files ?? [])].map((file) => [file.name, file])));
    picker.value = '';
  };
  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;
  const onDrag = (event: DragEvent): void => {
    if (!hasFiles(event)) return;
    // The editor would otherwise paste the file's text.
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle('dropping', event.type === 'dragover');
    const { dataTransfer } = event;
    if (event.type === 'drop' && dataTransfer) void attempt(async () => take(await dropped(dataTransfer)));
  };
  for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, onDrag, { capture: true });
}

function connectPage(): void {
  const { runner } = workbench;
  const goOffline = (): Promise<void> => workOffline(saveOrGiveUp);
  const actions: Record<string, () => unknown> = {
    run: () => runner.run().then(goOffline),
    debug: () => runner.debug(),
    download: () => runner.download(),
    stop: () => runner.stop(),
    projects: openProjects,
    lessons: async () =>
      (await import('./lesson-panel.ts')).openLessons(workbench.workspace.settings.target, lessonActions),
    share: async () => (await import('./dialogs.ts')).openShare(workbench.workspace.project),
    'new-file': () => askForNewFile(workbench.workspace, () => workbench.source.editor.goTo({ line: 1, column: 1 })),
    upload: () => element('picker').click(),
    'toggle-sidebar': () => showSidebar(Boolean(element('sidebar').hidden)),
  };
  for (const [id, action] of Object.entries(actions)) element(id).onclick = (): Promise<void> => attempt(action);

  addEventListener('keydown', (event) => {
    if (event.defaultPrevented || document.querySelector('dialog')) return;
    const key = event.ctrlKey || event.metaKey ? event.key : '';
    if (key === 'Enter') element('run').click();
    else if (key === 's') void saver?.save();
    else if (!runner.press(event)) return;
    event.preventDefault();
  });
  addEventListener('beforeunload', (event) => saver?.hasUnsaved && (void saver.save(), event.preventDefault()));
  document.addEventListener('visibilitychange', () => void saver?.save());
  setUpDivider(element('column-divider'), '--left');
  setUpDivider(element('row-divider'), '--top');
  if (navigator.serviceWorker?.controller) void goOffline();
  else
    void workbench.workspace.toolchain().then(
      () => setTimeout(goOffline, MILLISECONDS_BEFORE_OFFLINE),
      () => {},
    );
}

async function start(): Promise<void> {
  setUpTheme(() => workbench.console.restyle());
  if (!(await openLink())) await openLast();
  connectPage();
  document.body.classList.remove('starting');
}

const started = start();
acceptFiles();
addEventListener('hashchange', () => void attempt(() => started.then(openLink)));
