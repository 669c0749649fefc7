//! A project's files as people save them give the clean files' result, or a message that names the cause.

use crate::support::scratch;
use std::process::Command;

const FILES: [(&str, &str); 4] = [
    ("Makefile", "# note\nOBJECTS = main.o \\\n  seven.o\nall: $(OBJECTS)\n\t@cc $^ -o a && ./a\n"),
    (
        "main.c",
        "#include <stdio.h>\n#include \"é square.h\"\nint main(void) { // note\n\tprintf(\"%d %d\", SQUARE(seven), __LINE__);\n}\n",
    ),
    ("é square.h", "/* note */\nextern int seven;\n#define SQUARE(x) \\\n  ((x) * (x))\n"),
    ("seven.s", ".macro number n # note\n\t.long \\n\n.endm\n.data\n.globl seven\nseven:\n\tnumber 7\n"),
];

/// Gives what `make` prints when the files that `changes` picks have been saved by `save`.
fn build(test: &str, changes: impl Fn(&str) -> bool, save: impl Fn(&str) -> Vec<u8>) -> String {
    let folder = scratch(test);
    for (name, text) in FILES {
        std::fs::write(folder.join(name), if changes(name) { save(text) } else { text.into() }).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_tabcc")).current_dir(folder).args(["make", "-s"]).output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
}

/// Writes each `¤` as the Latin-1 byte for `é`.
fn with_latin_1(text: &str) -> Vec<u8> {
    text.split('¤').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9)
}

#[test]
fn ordinary_forms_give_the_same_result() {
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| format!("{text}\x0c\n").into(),
        |text| with_latin_1(&text.replace("note", "not¤")),
    ];
    for (index, form) in forms.into_iter().enumerate() {
        assert_eq!(build("saved-ordinary", |_| true, form), "49 4", "form {index}");
    }
}

#[test]
fn other_encodings_are_named() {
    let utf_16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (file, _) in FILES {
        let printed = build("saved-encodings", |name| name == file, utf_16);
        assert!(printed.contains(file) && printed.contains("is encoded in UTF-16"), "{printed}");
    }
    let printed =
        build("saved-encodings", |name| name == "Makefile", |text| with_latin_1(&text.replace("./a", "./a ¤")));
    assert!(printed.starts_with("Makefile:5: *** this line has a letter that is not in UTF-8"), "{printed}");
}
