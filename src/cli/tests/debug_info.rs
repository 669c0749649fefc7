//! gdb and readelf must understand what `-g` writes.

use crate::support::{TARGETS, scratch, succeed, tabcc};
use std::process::Command;

const SOURCE: &str = "typedef struct node { int value; unsigned bits : 3; struct node *next; } node;
enum colour { red, green = -4 };
static const char *names[] = {\"a\", \"b\"};
int walk(int count, node *first) {
    static int calls = 3;
    int squares[count];
    for (int i = 0; i < count; i++)
        squares[i] = i * i;
    {
        int i = 77;
        enum colour shade = green;
        calls += i + shade;
    }
    return squares[1] + first->value + *names[0];
}
int main(void) { return walk(4, &(node){1, 5, 0}); }
";

#[test]
fn gdb_sees_variables_types_and_scopes() {
    inspect_at("-O0");
}

#[test]
fn nothing_is_optimized_out_at_the_level_for_debugging() {
    inspect_at("-Og");
}

fn inspect_at(level: &str) {
    let folder = scratch(&format!("debug_info{level}"));
    std::fs::write(folder.join("a.c"), SOURCE).unwrap();
    for target in TARGETS {
        succeed(tabcc(target).current_dir(&folder).args([level, "-g", "a.c", "-o", target]));
        let dump = Command::new("readelf").arg("--debug-dump=info,Ranges").arg(folder.join(target)).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&dump.stderr), "");
        assert!(String::from_utf8_lossy(&dump.stdout).contains("DW_TAG_lexical_block"));
    }
    let commands = [
        "break 12",
        "break 14",
        "run",
        "info locals",
        "print *first",
        "whatis first",
        "print *names[1]",
        "continue",
        "info locals",
    ];
    let mut gdb = Command::new("gdb");
    gdb.current_dir(&folder).args(["-nx", "-batch"]).args(commands.iter().flat_map(|command| ["-ex", command]));
    let session = succeed(gdb.arg(std::env::consts::ARCH));
    let inside = "i = 77\nshade = green\ncalls = 3\nsquares = {0, 1, 4, 9}\n$1 = {value = 1, bits = 5, next = 0x0}\ntype = node *\n$2 = 98 'b'\n";
    assert!(session.contains(inside), "{session}");
    assert!(session.ends_with("*names[0];\ncalls = 76\nsquares = {0, 1, 4, 9}\n"), "{session}");
}
