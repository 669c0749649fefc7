//! A workspace's files. Relative paths start at the home folder.

use crate::Workspace;
use js_sys::{Array, Uint8Array};
use std::io;
use tabcc_toolbox::HOME;
use tabcc_toolbox::linux::{Content, Record, View};
use tabcc_toolbox::platform::{Files, describe_error, is_executable, normalize_path};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const RECORD: &str = "
/** A file has bytes, a symbolic link has text, and a folder has neither. The time is in nanoseconds. */
export type FileRecord = [content: Uint8Array | string | undefined, mode: number, modified: bigint];";

fn to_javascript(Record { content, mode, modified }: Record) -> JsValue {
    let content = match content {
        Content::Folder => JsValue::UNDEFINED,
        Content::File(bytes) => Uint8Array::from(&bytes[..]).into(),
        Content::Link(text) => text.into(),
    };
    Array::of3(&content, &mode.into(), &modified.into()).into()
}

impl Workspace {
    fn with_files<T>(&self, path: &str, action: impl FnOnce(&mut View) -> io::Result<T>) -> Result<T, JsError> {
        let result = self.system.borrow_mut().files("/").and_then(|mut files| action(&mut files));
        result.map_err(|error| JsError::new(&format!("{path}: {}", describe_error(&error))))
    }
}

fn absolute(path: &str) -> String {
    normalize_path(HOME, path)
}

#[wasm_bindgen]
impl Workspace {
    /// Makes any missing folders too. An ELF file or a script is made executable.
    #[wasm_bindgen(js_name = writeFile)]
    pub fn write_file(&self, path: &str, contents: Vec<u8>) -> Result<(), JsError> {
        let is_program = is_executable(&contents);
        self.with_files(path, |files| {
            files.create_folder(&absolute(&format!("{path}/..")))?;
            files.write(&absolute(path), contents.into(), is_program)
        })
    }

    #[wasm_bindgen(js_name = makeFolder)]
    pub fn make_folder(&self, path: &str) -> Result<(), JsError> {
        self.with_files(path, |files| files.create_folder(&absolute(path)))
    }

    /// Gives nothing while the file's pack is being fetched.
    #[wasm_bindgen(js_name = readFile)]
    pub fn read_file(&self, path: &str) -> Result<Option<Uint8Array>, JsError> {
        self.with_files(path, |files| match files.read(&absolute(path)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            contents => Ok(Some(Uint8Array::from(&contents?[..]))),
        })
    }

    #[wasm_bindgen(js_name = removeFile)]
    pub fn remove_file(&self, path: &str, recursive: bool) -> Result<(), JsError> {
        self.with_files(path, |files| {
            if recursive {
                // In reverse order, what is in a folder comes before it.
                files.survey(&absolute(path))?.keys().skip(1).rev().try_for_each(|inner| files.remove(inner))?;
            }
            files.remove(&absolute(path))
        })
    }

    /// With `recursive`, these are the paths of everything under the folder, and a folder's ends in `/`.
    #[wasm_bindgen(js_name = listFiles)]
    pub fn list_files(&self, path: &str, recursive: bool) -> Result<Vec<String>, JsError> {
        self.with_files(path, |files| {
            let names = files.list(&absolute(path))?;
            if !recursive {
                return Ok(names);
            }
            let folder = files.canonical(&absolute(path))?;
            let relative = |(inner, record): (String, Record)| {
                let mark = if matches!(record.content, Content::Folder) { "/" } else { "" };
                format!("{}{mark}", inner[folder.len()..].trim_start_matches('/'))
            };
            Ok(files.survey(&folder)?.into_iter().skip(1).map(relative).collect())
        })
    }

    /// What has changed at or under a path since it was last looked at. What is gone has no record.
    #[wasm_bindgen(js_name = takeChanges, unchecked_return_type = "[path: string, record: FileRecord | undefined][]")]
    pub fn take_changes(&self, path: &str) -> Result<Array, JsError> {
        let changes = self.with_files(path, |files| self.journal.borrow_mut().changes(files, &absolute(path)))?;
        let pair =
            |(path, record): (String, Option<Record>)| Array::of2(&path.into(), &record.map(to_javascript).into());
        Ok(changes.into_iter().map(pair).collect())
    }

    /// Puts back a record that `takeChanges` gave.
    pub fn restore(&self, path: &str, content: JsValue, mode: u32, modified: u64) -> Result<(), JsError> {
        let content = match content.as_string() {
            Some(text) => Content::Link(text),
            None if content.is_undefined() => Content::Folder,
            None => Content::File(Uint8Array::from(content).to_vec().into()),
        };
        self.with_files(path, |files| files.restore(path, Record { content, mode, modified }))
    }
}
