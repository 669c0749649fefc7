/**
 * A project in a link's fragment: `#p1=` and then base64url of a zlib stream, whose checksum reveals damage.
 * The stream holds JSON: the settings, and `files` as `[path, text]` or `[path, base64, "base64"]`.
 * A released link must open for ever: to change the format, raise `VERSION`, keep reading the old ones, and add a
 * sample to `pkg-tests/playground/samples`.
 */

import type { Contents } from 'tabcc';
import { InputError, type Project, checkedProject } from './project.ts';

const VERSION = 1;
/** Firefox refuses a longer address. */
const LONGEST_FRAGMENT = 1_000_000;
const MOST_JSON_BYTES = 16_000_000;
const TOO_LARGE = 'This project is too large for a link. Export it as a zip instead.';
const DAMAGED = 'This link is damaged. It may have been cut short when it was copied.';

export async function toFragment({
  name,
  target,
  level,
  checks,
  build,
  run,
  open,
  lesson,
  files,
}: Project): Promise<string> {
  const entries = [...files].map(([path, contents]) =>
    typeof contents === 'string' ? [path, contents] : [path, contents.toBase64(), 'base64'],
  );
  const json = new Blob([JSON.stringify({ name, target, level, checks, build, run, open, lesson, files: entries })]);
  if (json.size > MOST_JSON_BYTES) throw new InputError(TOO_LARGE);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream('deflate'))).arrayBuffer();
  const text = new Uint8Array(packed).toBase64({ alphabet: 'base64url', omitPadding: true });
  if (text.length > LONGEST_FRAGMENT) throw new InputError(TOO_LARGE);
  return `#p${VERSION}=${text}`;
}

async function unpack(text: string): Promise<Record<string, unknown>> {
  let room = MOST_JSON_BYTES;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output): void {
      if ((room -= chunk.length) < 0) throw new InputError(`It unpacks to more than ${MOST_JSON_BYTES / 1e6} MB.`);
      output.enqueue(chunk);
    },
  });
  const packed = new Blob([Uint8Array.fromBase64(text, { alphabet: 'base64url' })]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream('deflate')).pipeThrough(limit)).json();
}

function file([path, text, encoding]: unknown[]): [string, Contents] {
  if (typeof path !== 'string' || typeof text !== 'string') throw new Error('not a file');
  return [path, encoding === 'base64' ? Uint8Array.fromBase64(text) : text];
}

/** Gives nothing for a fragment that is not a project. */
export async function fromFragment(fragment: string): Promise<Project | undefined> {
  const [, version, text = ''] = /^#p(\d+)(?:=|%3D|$)(.*)/is.exec(fragment) ?? [];
  if (version === undefined) return undefined;
  if (Number(version) > VERSION)
    throw new InputError('This link was made by a newer version of this page. Update the page to open it.');
  try {
    // Mail programs wrap long lines, and sentences end in punctuation.
    const fields = await unpack(decodeURIComponent(text).replace(/[\s.,;:!?)\]>"']/g, ''));
    return checkedProject(fields, new Map((fields.files as unknown[][]).map(file)));
  } catch (error) {
    throw new InputError(error instanceof InputError ? `This link cannot be opened. ${error.message}` : DAMAGED);
  }
}
