// Share links and zips: as people make them, past their limits, and damaged at random.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { deflateSync, inflateSync } from 'node:zlib';
import { strToU8, zipSync } from 'fflate';
import { atLevel, forTarget, plainWords, usualBuild } from '../www/playground/commands.ts';
import { InputError, newProject } from '../www/playground/project.ts';
import { fromFragment, toFragment } from '../www/playground/share-format.ts';
import { fromZip, toZip } from '../www/playground/zip.ts';
import { fuzz, mutate } from './fuzzing.js';

const files = new Map([
  ['main.c', '\ufeff#include "lib/é.h"\r\nint main(void) { return "🙂"[0]; }'],
  ['lib/é.h', '// naïve\n'.repeat(20)],
  ['__proto__', ''],
  ['data.bin', Uint8Array.of(0, 255, 128, 10)],
]);
const project = { ...newProject('Week 1', files), run: './main < data.bin' };

const unzip = (bytes) => fromZip(new Blob([bytes]), 'a.zip');
const zipOf = (entries) =>
  zipSync(Object.fromEntries(Object.entries(entries).map(([name, text]) => [name, strToU8(text)])));
const linkOf = (bytes) => `#p1=${deflateSync(bytes).toString('base64url')}`;
const refusal = (pattern) => (error) => error instanceof InputError && pattern.test(error.message);

/** Gives what was read, or nothing after a refusal that is worded for the user. */
const orRefused = (reading) => reading.catch((error) => assert.ok(error instanceof InputError, error));

test('a link gives back the project, even after a mail program has been at it', async () => {
  const fragment = await toFragment(project);
  for (const link of [fragment, `${fragment}).`, fragment.replace(/.{60}/g, '$&%0A'), fragment.replace('=', '%3D')]) {
    assert.deepEqual(await fromFragment(link), project);
  }
  assert.equal(await fromFragment('#section-2'), undefined);
  await assert.rejects(fromFragment(fragment.replace('p1', 'p2')), refusal(/newer version/));
});

test('a link is refused if it would be too long, unpacks to too much, or names a file outside the project', async () => {
  const noise = randomBytes(1e6);
  await assert.rejects(fromFragment(`#p1=${'.'.repeat(1e6)}A`), refusal(/damaged/));
  await assert.rejects(toFragment(newProject('Big', new Map([['noise', noise]]))), refusal(/too large/));
  await assert.rejects(fromFragment(linkOf(Buffer.alloc(20e6, ' '))), refusal(/more than 16 MB/));
  for (const path of ['../a.c', '/etc/passwd', 'a//b', 'a\nb', '\ud800', 'é'.repeat(128), '']) {
    await assert.rejects(
      fromFragment(linkOf(JSON.stringify({ ...project, files: [[path, '']] }))),
      refusal(/name of a file/),
    );
  }
});

const LINK_WORDS = ['%', '%0A', '%E2', '=', '.', ')', ' ', '#', '+', '/', 'A', '#p1='];
const JSON_WORDS = String.raw`" [ ] { } , : null true 1e999 [] "" \ud800 \u0000 \n / ../ a/ é ' $ ; cc -O main( .c`
  .split(' ')
  .concat(' ', '"base64"', '"files":', '"build":', '"__proto__":', '["a",""],', '["a/b",""],');

test('a damaged link is refused or unchanged, and damaged contents never give an unsound project', async (context) => {
  const text = (await toFragment({ ...project, build: 'cc -O2 main.c', lesson: 'stages' })).slice('#p1='.length);
  const original = await fromFragment(`#p1=${text}`);
  // Contents that still open are damaged further, which reaches shapes that a few edits cannot.
  const corpus = [inflateSync(Buffer.from(text, 'base64url'))];
  await fuzz(context, async (below) => {
    const damaged = mutate(Buffer.from(text), below, LINK_WORDS).toString('latin1');
    assert.deepEqual((await orRefused(fromFragment(`#p1=${damaged}`))) ?? original, original);

    const json = mutate(corpus[below(corpus.length)], below, JSON_WORDS);
    const opened = await orRefused(fromFragment(linkOf(json)));
    if (!opened) return;
    if (json.length < 4000) corpus[1 + below(Math.min(corpus.length, 200))] = json;
    assert.ok(opened.files.size === 0 || opened.files.has(opened.open));
    assert.deepEqual(await fromFragment(await toFragment(opened)), opened);
    // However odd its names, the usual build is one command, with no meaning to a shell.
    assert.ok(plainWords(usualBuild(opened, { recent: [opened.open], made: new Set() })));
    plainWords(atLevel(forTarget(opened.build ?? '', 'aarch64-linux'), '-O1'));
  });
});

test('a zip gives back the same bytes', async () => {
  assert.deepEqual(await unzip(await toZip(files)), files);
});

test('zips as people make them', async () => {
  const expected = new Map([
    ['main.c', 'a'],
    ['données/é.h', 'b'],
  ]);
  const litter = {
    '__MACOSX/lab/._main.c': 'x',
    'lab/.DS_Store': 'x',
    'lab/.git/HEAD': 'x',
    'lab/Thumbs.db': 'x',
    'lab/': '',
  };
  const made = [
    { 'main.c': 'a', 'données/é.h': 'b' },
    { './main.c': 'a', './données/é.h': 'b' },
    { 'lab (1)/lab/main.c': 'a', 'lab (1)/lab/données/é.h': 'b' },
    { 'lab\\main.c': 'a', 'lab\\données\\é.h': 'b' },
    { ...litter, 'lab/main.c': 'a', ['lab/données/é.h'.normalize('NFD')]: 'b' },
  ];
  for (const entries of made) assert.deepEqual(await unzip(zipOf(entries)), expected);

  // With no flag on them, Windows writes names in code page 437, and macOS in UTF-8.
  const named = (placeholder, bytes) =>
    Buffer.from(
      Buffer.from(zipOf({ [placeholder]: 'a' }))
        .toString('latin1')
        .replaceAll(placeholder, bytes),
      'latin1',
    );
  for (const zip of [named('X.c', '\x82.c'), named('XX.c', '\xc3\xa9.c')])
    assert.deepEqual([...(await unzip(zip)).keys()], ['é.c']);
});

test("a zip's empty folders are kept", async () => {
  const zip = zipOf({ 'lab/': '', 'lab/obj/': '', 'lab/out/': '', 'lab/out/deep/': '', 'lab/obj.c': 'a' });
  assert.deepEqual([...(await unzip(zip)).keys()], ['obj.c', 'obj/.keep', 'out/deep/.keep']);
});

test('a zip is refused past the limits, or if a name leads outside it', async () => {
  const many = Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`${index}.c`, '']));
  await assert.rejects(unzip(zipOf(many)), refusal(/2,000 files/));
  const claiming = (size) => {
    const zip = Buffer.from(zipOf({ 'a.c': ' '.repeat(100_000) }));
    zip.writeUInt32LE(size, 22);
    zip.writeUInt32LE(size, zip.lastIndexOf('PK\x01\x02') + 24);
    return zip;
  };
  await assert.rejects(unzip(claiming(65e6)), refusal(/64 MB/));
  await assert.rejects(unzip(claiming(10)), refusal(/damaged/));
  for (const path of ['../a.c', '/a.c', 'a/../../b'])
    await assert.rejects(unzip(zipOf({ [path]: '' })), refusal(/name of a file/));
  await assert.rejects(unzip(zipOf({ a: '', 'a/b': '' })), refusal(/both a file and a folder/));
  await assert.rejects(unzip(zipOf({ '.DS_Store': '' })), refusal(/no files/));
});

test('a damaged zip is refused, or gives only contents that it was made with', async (context) => {
  const [originals, zip] = [[...files.values()].map(String), await (await toZip(files)).bytes()];
  await fuzz(context, async (below) => {
    const opened = await orRefused(unzip(mutate(zip, below)));
    for (const contents of opened?.values() ?? []) assert.ok(originals.includes(String(contents)));
  });
});
