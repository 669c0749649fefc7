//! Calls between our objects and gcc's, both ways, with random struct layouts and signatures.

use crate::support::{TARGETS, gcc, program, scratch, seeds, succeed, tabcc};
use std::fs;

const SIGNATURES_PER_SEED: usize = 100;

/// The first six are changed by the default argument promotions.
const SCALARS: [&str; 19] = [
    "_Bool",
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "float",
    "int",
    "unsigned",
    "long",
    "double",
    "long double",
    "__int128",
    "pointer",
    "float _Complex",
    "double _Complex",
    "long double _Complex",
    "vector8",
    "vector16",
    "double",
];
const BIT_FIELD_TYPES: [(&str, usize); 6] =
    [("unsigned char", 8), ("short", 16), ("int", 32), ("unsigned", 32), ("long", 64), ("unsigned long", 64)];
const PRELUDE: &str = "typedef void *pointer;
typedef short vector8 __attribute__((vector_size(8)));
typedef float vector16 __attribute__((vector_size(16)));
void fail(int signature, int line);
";

/// A type's name, and for each scalar in it, an lvalue with `@` for the whole and a constant that it can hold.
#[derive(Clone)]
struct Type {
    name: String,
    leaves: Vec<(String, String)>,
}

impl Type {
    fn fill(&self, variable: &str) -> String {
        let assignments: String =
            self.leaves.iter().map(|(path, value)| format!(" {} = {value};", path.replace('@', variable))).collect();
        format!("{} {variable};{assignments}\n", self.name)
    }

    fn check(&self, variable: &str, signature: usize) -> String {
        self.leaves
            .iter()
            .map(|(path, value)| {
                format!("if ({} != {value}) fail({signature}, __LINE__);\n", path.replace('@', variable))
            })
            .collect()
    }
}

struct Generator {
    random: fastrand::Rng,
    types: String,
    type_count: usize,
}

impl Generator {
    fn scalar(&mut self, index: usize) -> Type {
        let (name, number) = (SCALARS[index], self.random.usize(..1 << 30));
        let leaves = match name {
            "vector8" | "vector16" => {
                (0..4).map(|lane| (format!("@[{lane}]"), (number % 999 + lane).to_string())).collect()
            }
            "pointer" => vec![("@".into(), format!("(pointer){number}L"))],
            "__int128" => vec![("@".into(), format!("((__int128){number} << 90 | {number})"))],
            _ if name.contains("Complex") => vec![
                ("__real__ @".into(), format!("{}.5", number % 999)),
                ("__imag__ @".into(), format!("-{}.25", number % 777)),
            ],
            _ if name.contains("float") || name.contains("double") => {
                vec![("@".into(), format!("({name}){number}.1L"))]
            }
            _ => vec![("@".into(), format!("({name})({number} * -2654435761L)"))],
        };
        Type { name: name.into(), leaves }
    }

    fn any(&mut self, depth: usize, first_scalar: usize) -> Type {
        if depth > 0 && self.random.usize(..2) == 0 {
            return self.record(depth - 1);
        }
        let index = first_scalar + self.random.usize(..SCALARS.len() - first_scalar);
        self.scalar(index)
    }

    fn bit_field(&mut self, member: usize) -> (String, Vec<(String, String)>) {
        let (name, bits) = BIT_FIELD_TYPES[self.random.usize(..BIT_FIELD_TYPES.len())];
        let width = 1 + self.random.usize(..bits);
        if member > 0 && self.random.usize(..4) == 0 {
            return (format!("{name} : {};", if self.random.usize(..2) == 0 { 0 } else { width }), Vec::new());
        }
        let magnitude = (self.random.usize(..1 << 30) as u64 * 0x1_0000_0001) & ((1 << (width - 1)) - 1);
        let value = if name.starts_with("unsigned") {
            format!("{}UL", magnitude * 2 + 1)
        } else {
            format!("(-1 - {magnitude}L)")
        };
        (format!("{name} m{member} : {width};"), vec![(format!("@.m{member}"), value)])
    }

    fn record(&mut self, depth: usize) -> Type {
        let is_union = self.random.usize(..6) == 0;
        // Homogeneous aggregates and pairs of floats are rare by chance alone.
        let favourite = (self.random.usize(..3) == 0).then(|| [5, 9, 5, 10, 16, 17, 13, 1][self.random.usize(..8)]);
        let (mut body, mut leaves) = (String::new(), Vec::new());
        for member in 0..1 + self.random.usize(..4) {
            let (declaration, own) = if favourite.is_none() && self.random.usize(..4) == 0 {
                self.bit_field(member)
            } else {
                let ty = match favourite {
                    Some(index) if self.random.usize(..8) != 0 => self.scalar(index),
                    _ => self.any(depth, 0),
                };
                let length = if self.random.usize(..5) == 0 { 1 + self.random.usize(..3) } else { 0 };
                let suffix = |index: usize| if length == 0 { String::new() } else { format!("[{index}]") };
                let element = |index| {
                    ty.leaves.iter().map(move |(path, value)| {
                        (path.replace('@', &format!("@.m{member}{}", suffix(index))), value.clone())
                    })
                };
                let aligned = if self.random.usize(..25) == 0 { " __attribute__((aligned(16)))" } else { "" };
                (
                    format!("{} m{member}{}{aligned};", ty.name, suffix(length)),
                    (0..length.max(1)).flat_map(element).collect(),
                )
            };
            body += &declaration;
            if !is_union || member == 0 {
                leaves.extend(own);
            }
        }
        self.type_count += 1;
        let (keyword, name) = (if is_union { "union" } else { "struct" }, format!("t{}", self.type_count));
        let packed = if self.random.usize(..10) == 0 { "__attribute__((packed))" } else { "" };
        self.types += &format!("typedef {keyword} {packed} {{ {body} }} {name};\n");
        Type { name, leaves }
    }

    /// The text of a function, and of another that calls it.
    fn signature(&mut self, number: usize) -> (String, String) {
        let (result, count) = (self.any(2, 0), 1 + self.random.usize(..12));
        let named = if self.random.usize(..3) == 0 { 1 + self.random.usize(..count) } else { count };
        let arguments: Vec<Type> =
            (0..count).map(|index| self.any(2, if named < count && index + 1 >= named { 6 } else { 0 })).collect();
        let parameters: Vec<String> =
            arguments[..named].iter().enumerate().map(|(index, ty)| format!("{} a{index}", ty.name)).collect();
        let head =
            format!("{} f{number}({}{})", result.name, parameters.join(", "), if named < count { ", ..." } else { "" });
        let layout = arguments
            .iter()
            .fold("0UL".into(), |sum: String, ty| format!("({sum} * 31 + sizeof({0}) * 64 + _Alignof({0}))", ty.name));

        let mut callee = format!("unsigned long layout{number} = {layout};\n{head} {{\n");
        let mut caller = format!("extern unsigned long layout{number};\n{head};\nstatic void call{number}(void) {{\n");
        if named < count {
            callee += &format!("__builtin_va_list list; __builtin_va_start(list, a{});\n", named - 1);
        }
        for (index, ty) in arguments.iter().enumerate() {
            if index >= named {
                callee += &format!("{0} a{index} = __builtin_va_arg(list, {0});\n", ty.name);
            }
            callee += &ty.check(&format!("a{index}"), number);
            caller += &ty.fill(&format!("a{index}"));
        }
        let names: Vec<String> = (0..count).map(|index| format!("a{index}")).collect();
        callee += &format!("{}return r;\n}}\n", result.fill("r"));
        caller += &format!("if (layout{number} != {layout}) fail({number}, __LINE__);\n");
        caller += &format!("{} r = f{number}({});\n{}}}\n", result.name, names.join(", "), result.check("r", number));
        (callee, caller)
    }
}

/// The callees' file and the callers'.
fn generate(seed: u64) -> [String; 2] {
    let mut generator = Generator { random: fastrand::Rng::with_seed(seed), types: PRELUDE.into(), type_count: 0 };
    let (callees, callers): (String, String) =
        (0..SIGNATURES_PER_SEED).map(|number| generator.signature(number)).unzip();
    let calls: String = (0..SIGNATURES_PER_SEED).map(|number| format!("call{number}();\n")).collect();
    let main = format!(
        "int printf(const char *, ...);\nstatic int failed;\n\
         void fail(int signature, int line) {{ failed = 1; printf(\"f%d, line %d\\n\", signature, line); }}\n\
         int main(void) {{\n{calls}return failed;\n}}\n"
    );
    [generator.types.clone() + &callees, generator.types + &callers + &main]
}

#[test]
fn calls_both_ways_with_gcc() {
    let folder = scratch("abi");
    for seed in seeds(0..2) {
        for (name, text) in ["callee.c", "caller.c"].into_iter().zip(generate(seed)) {
            fs::write(folder.join(name), format!("// seed {seed}\n{text}")).unwrap();
        }
        for target in TARGETS {
            for side in ["callee", "caller"] {
                let level = if seed % 2 == 0 { "-O0" } else { "-O2" };
                succeed(tabcc(target).current_dir(&folder).args([
                    level,
                    "-w",
                    "-c",
                    &format!("{side}.c"),
                    "-o",
                    &format!("our-{side}.o"),
                ]));
                succeed(gcc(target).current_dir(&folder).args([
                    "-w",
                    "-Wno-psabi",
                    "-c",
                    &format!("{side}.c"),
                    "-o",
                    &format!("gcc-{side}.o"),
                ]));
            }
            for objects in [["our-caller.o", "gcc-callee.o"], ["gcc-caller.o", "our-callee.o"]] {
                let executable = folder.join(format!("seed{seed}-{}", objects[0].replace(".o", "")));
                succeed(gcc(target).current_dir(&folder).args(objects).arg("-static").arg("-o").arg(&executable));
                succeed(&mut program(target, &executable, 20));
                fs::remove_file(executable).unwrap();
            }
        }
    }
}
