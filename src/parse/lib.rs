//! Translation phases 5 to 7: tokens to a typed tree, in one pass.
//! `syntax` follows the grammar, `check` gives each construct its type and folds constants, `lint` warns,
//! and `tree` is the result.
//! A tree is complete and well typed only if no error was reported.

mod check;
mod lint;
mod syntax;
mod tree;

pub use syntax::has_feature;
pub use tree::*;

use check::scope::Scopes;
use syntax::cursor::Lexeme;
use tabcc_preprocess::{Preprocessor, TokenKind};
use tabcc_source::{Dialect, Loc, Name, Standard};

/// Records a problem with a formatted message.
macro_rules! report {
    ($self:ident, $problem:ident, $loc:expr, $($message:tt)*) => {{
        let message = format!($($message)*);
        $self.report(tabcc_source::Problem::$problem, $loc, message)
    }};
}
pub(crate) use report;

/// The target, the dialect and the signedness of `char` come from the preprocessor's options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// `-fno-builtin`: only `__builtin_` names are special.
    pub no_builtins: bool,
    /// `-fshort-enums`.
    pub short_enums: bool,
    /// The optimiser will run, and may find constants that the parser cannot.
    pub optimize: bool,
    /// `-frounding-math` or `-ftrapping-math`.
    pub float_environment: bool,
}

/// Reads a whole translation unit. Problems are recorded in the preprocessor's `Sources`.
pub fn parse<'a>(preprocessor: Preprocessor<'a>, options: &'a Options) -> (Tree, Vec<tabcc_preprocess::Dependency>) {
    let mut parser = Parser::new(preprocessor, options);
    parser.translation_unit();
    let dependencies = parser.input.dependencies().to_vec();
    (parser.tree, dependencies)
}

/// A syntax error has been reported, and the parser is unwinding to a statement or declaration.
pub(crate) struct Recover;
pub(crate) type Parsed<T> = Result<T, Recover>;

/// When the expression being read gets its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Evaluation {
    AtRunTime,
    /// A constant is required, so `const` variables and floating-point exceptions are folded too.
    Constant,
    /// The same, in the initializer of a static object.
    Static,
    /// Never, as in `sizeof` or the arm of `?:` that a constant condition rules out.
    Never,
}

/// What the parser knows between two declarations, which the preprocessor's cache can keep.
#[derive(Clone)]
struct Saved {
    options: Options,
    tree: Tree,
    scopes: Scopes,
    pragmas: syntax::pragma::State,
}

pub(crate) struct Parser<'a> {
    input: Preprocessor<'a>,
    options: &'a Options,
    dialect: Dialect,
    token: Lexeme,
    lookahead: Option<Lexeme>,
    /// The location of the token before `token`.
    previous: Loc,
    /// The token at which the last syntax error was reported.
    last_error: Loc,
    depth: u32,
    tree: Tree,
    scopes: Scopes,
    evaluation: Evaluation,
    function: syntax::function::State,
    pragmas: syntax::pragma::State,
    /// Assignments to the hidden lengths of variable-length arrays, which no statement holds yet.
    array_lengths: Vec<ExprId>,
    /// The unfinished lists, innermost last.
    open_exprs: Vec<ExprId>,
    open_stmts: Vec<StmtId>,
    open_inits: Vec<Init>,
    derivations: Vec<syntax::declarator::Derivation>,
}

impl<'a> Parser<'a> {
    fn new(mut input: Preprocessor<'a>, options: &'a Options) -> Self {
        let dialect = input.options.dialect;
        if dialect.standard == Standard::C89 {
            input.sources.warnings.allow_c89();
        }
        let saved =
            input.skip_prelude(&|saved| saved.downcast_ref::<Saved>().is_some_and(|saved| saved.options == *options));
        let saved = saved.and_then(|saved| saved.downcast_ref::<Saved>().cloned());
        let is_fresh = saved.is_none();
        let fresh = || {
            (Tree::new(input.options.target, input.options.char_is_signed()), Default::default(), Default::default())
        };
        let (tree, scopes, pragmas) = saved.map_or_else(fresh, |saved| (saved.tree, saved.scopes, saved.pragmas));
        let mut parser = Parser {
            tree,
            input,
            options,
            dialect,
            token: Lexeme::new(TokenKind::End, Name::EMPTY, Loc::NONE),
            lookahead: None,
            previous: Loc::NONE,
            last_error: Loc::NONE,
            depth: 0,
            scopes,
            evaluation: Evaluation::AtRunTime,
            function: Default::default(),
            pragmas,
            array_lengths: Vec::new(),
            open_exprs: Vec::new(),
            open_stmts: Vec::new(),
            open_inits: Vec::new(),
            derivations: Vec::new(),
        };
        if is_fresh {
            parser.tree.uses_float_environment = options.float_environment;
            parser.declare_keywords();
            parser.declare_builtin_types();
        }
        parser.advance();
        parser
    }

    /// At an `End` token: goes on if it only ended the file's opening `#include` lines.
    fn continue_after_prelude(&mut self) -> bool {
        let is_paused = self.input.is_after_prelude();
        if is_paused {
            let saved = Saved {
                options: self.options.clone(),
                tree: self.tree.clone(),
                scopes: self.scopes.clone(),
                pragmas: self.pragmas.clone(),
            };
            self.input.continue_after_prelude(std::rc::Rc::new(saved));
            self.advance();
        }
        is_paused
    }
}
