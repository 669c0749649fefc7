/** Projects as zip files. */

import {
  BlobReader,
  BlobWriter,
  Uint8ArrayReader,
  Uint8ArrayWriter,
  ZipReader,
  ZipWriter,
  configure,
} from '@zip.js/zip.js/lib/zip-core-custom.js';
import type { Contents } from 'tabcc';
import { InputError, bytesOf, checkFiles, checkSize, contentsOf, elfKind, isSoundPath } from './project.ts';
import { PLACEHOLDER, isLitter, withoutWrapping } from './upload.ts';

configure({ useWebWorkers: false });

export async function toZip(files: Map<string, Contents>): Promise<Blob> {
  const writer = new ZipWriter(new BlobWriter('application/zip'));
  for (const [path, contents] of files) {
    const executable = elfKind(contents) === 'program' || (typeof contents === 'string' && contents.startsWith('#!'));
    await writer.add(path, new Uint8ArrayReader(bytesOf(contents)), { executable });
  }
  return writer.close();
}

async function read(zip: Blob): Promise<Map<string, Contents>> {
  const reader = new ZipReader(new BlobReader(zip), { checkCrc32: true, filenameValidation: 'tolerant' });
  const wanted = [];
  const folders: string[] = [];
  let bytes = 0;
  for await (const entry of reader.getEntriesGenerator()) {
    // Windows tools write backslashes, and macOS splits an accent from its letter.
    const path = entry.filename
      .replaceAll('\\', '/')
      .replace(/^(\.\/)+/, '')
      .normalize();
    if (isLitter(path)) continue;
    if (entry.directory || path.endsWith('/')) {
      checkSize(folders.push(path.replace(/\/?$/, '/')), 0);
      continue;
    }
    if (entry.encrypted) throw new InputError('It is protected by a password. Unzip it first, and add its files.');
    wanted.push({ path, entry });
    // The reader refuses an entry that turns out larger than it claims.
    checkSize(wanted.length, (bytes += entry.uncompressedSize));
  }
  const files = new Map<string, Contents>();
  for (const { path, entry } of wanted) {
    if (files.has(path)) throw new InputError(`It holds two files named “${path}”.`);
    files.set(path, contentsOf(await entry.getData(new Uint8ArrayWriter())));
  }
  if (files.size === 0) throw new InputError('It holds no files.');
  // A folder sorts just before what is in it.
  const paths = [...new Set([...folders, ...files.keys()])].sort();
  for (const [index, path] of paths.entries()) {
    const isEmpty = path.endsWith('/') && !paths[index + 1]?.startsWith(path);
    if (isEmpty && isSoundPath(path + PLACEHOLDER)) files.set(path + PLACEHOLDER, '');
  }
  checkFiles(files);
  return withoutWrapping(files);
}

export async function fromZip(zip: Blob, name: string): Promise<Map<string, Contents>> {
  try {
    return await read(zip);
  } catch (error) {
    const reason =
      error instanceof InputError ? error.message : 'It is damaged, or is not a zip file that this page can read.';
    throw new InputError(`${name} was not opened. ${reason}`);
  }
}
