//! Every kind of diagnostic: its name, what turns it on, and what it means in plain words.
//! A warning's name is gcc's, so it is also its `-W` option. Two kinds may share one.

/// What makes a problem be reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Error,
    /// An error from C99 on, which `-Wno-error=` or `-fpermissive` turns into a warning.
    Permissive,
    /// A warning that is on by default.
    On,
    All,
    Extra,
    /// A warning that is on only by its own name, or by a group in `warnings.rs`.
    Off,
}

macro_rules! problems {
    ($($class:ident $variant:ident $name:literal $explanation:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Problem { $($variant),* }

        impl Problem {
            pub const ALL: &[Problem] = &[$(Problem::$variant),*];
        }

        const CLASSES: &[Class] = &[$(Class::$class),*];
        const NAMES: &[&str] = &[$($name),*];
        const EXPLANATIONS: &[&str] = &[$($explanation),*];
    };
}

problems! {
    Error Encoding "encoding" "Source files must be plain text in UTF-8. Save the file again with that encoding."
    Error StrayCharacter "stray-character" "This character is not part of C. Word processors and slides swap quotes, dashes and spaces for look-alikes; type it again in the editor."
    Error Unterminated "unterminated" "A quote, comment or #if was opened and never closed. A string must end on the line where it starts."
    Error Literal "literal" "This number, character or string is not written in a form that C knows."
    Error Directive "directive" "A line that starts with # is an instruction to the preprocessor, and this one is malformed."
    Error MissingFile "missing-file" "The file to include was not found. Use <name.h> for the library's headers and \"name.h\" for your own."
    Error MacroUse "macro-use" "A macro was used in a way that does not fit its #define."
    Error ErrorDirective "error-directive" "The program itself asked for this error, because something it needs does not hold."
    Error Limit "limit" "The program passes one of the compiler's limits, which are far above what ordinary programs need."
    Error Unsupported "unsupported" "Other compilers accept this extension, but this one does not."
    Error Syntax "syntax" "The compiler expected something else here. The slip is often just before the place shown."
    Error MissingSemicolon "missing-semicolon" "Every statement, declaration and struct definition ends with a semicolon."
    Error Undeclared "undeclared" "A name must be declared before it is used, and lasts only to the end of the block that declares it."
    Error UnknownType "unknown-type" "This name is used as a type, but no typedef gives it that meaning."
    Error Redefinition "redefinition" "A name can be defined only once in a scope. To change a variable, assign to it without repeating its type."
    Error ConflictingTypes "conflicting-types" "All declarations of a function or variable must agree with each other."
    Error Declaration "declaration" "C does not allow this combination of type, storage class and place."
    Error IncompleteType "incomplete-type" "The size and members of this type are not known here. Define it, or include its header, before this line."
    Error Member "member" "Use . to reach a member of a struct, and -> to reach one through a pointer. The member must be in the struct's definition."
    Error Operands "operands" "This operator does not work on values of these types."
    Error IncompatibleTypes "incompatible-types" "A value of one type is used where another is needed, and C has no conversion between them."
    Error NotAssignable "not-assignable" "Only a variable, an array element, a member or *pointer can be changed, and not if it is const or a whole array."
    Error Arguments "arguments" "A call must name a function and give one argument for each of its parameters."
    Error NotConstant "not-constant" "This value must be known when the program is compiled, so it cannot use variables or call functions."
    Error Initializer "initializer" "The initial value does not fit the shape of the variable."
    Error Jump "jump" "break needs a loop or switch around it, continue a loop, case a switch, and goto a label in the same function."
    Error Attribute "attribute" "This attribute's arguments are wrong, or it cannot apply here."
    Error Assembly "inline-assembly" "The operands of this asm statement do not fit their constraints."
    Permissive ImplicitFunctionDeclaration "implicit-function-declaration" "A function must be declared before it is called. Include its header, or put its prototype above."
    Permissive ImplicitInt "implicit-int" "Every declaration needs a type. Only C89 assumed int."
    Permissive IntConversion "int-conversion" "A pointer and an integer are different things. Look for a missing or extra & or *, or \"a\" where 'a' was meant."
    Permissive IncompatiblePointerTypes "incompatible-pointer-types" "This pointer points to a different type from the one needed, so the memory would be misread."
    Permissive ReturnMismatch "return-mismatch" "A void function returns no value, and any other function must return one."
    On Cpp "cpp" "The program itself asked for this warning, with #warning."
    On Extension "extension" "Standard C does not allow this, though compilers accept it."
    On MacroRedefined "macro-redefined" "This macro already has a different definition. Use #undef first if the change is meant."
    On EndifLabels "endif-labels" "Text after the end of this directive is ignored."
    On UnknownEscape "unknown-escape-sequence" "A backslash starts an escape such as \\n. Write \\\\ for a backslash itself."
    On Multichar "multichar" "Single quotes hold one character. Use double quotes for a string."
    On Overflow "overflow" "This value does not fit in its type, so a different value is used."
    On DivByZero "div-by-zero" "Dividing an integer by zero is undefined, and usually ends the program."
    On ShiftCountOverflow "shift-count-overflow" "Shifting by the width of the type, or more, is undefined."
    On ShiftCountNegative "shift-count-negative" "Shifting by a negative amount is undefined."
    On DiscardedQualifiers "discarded-qualifiers" "The data is const or volatile, and this pointer forgets that."
    On DistinctPointerTypes "compare-distinct-pointer-types" "These pointers point to different types, or one is an integer, so comparing them is probably a slip."
    On IntToPointerCast "int-to-pointer-cast" "Pointers have 64 bits and this integer has fewer. Use intptr_t to hold an address."
    On PointerToIntCast "pointer-to-int-cast" "Pointers have 64 bits, so this cast loses part of the address. Use intptr_t."
    On ExcessInitializers "excess-initializers" "There are more initial values than the variable has room for. The rest are dropped."
    On Attributes "attributes" "This attribute is unknown or has no effect here."
    On Pragmas "pragmas" "This #pragma is malformed, so it has no effect."
    On Deprecated "deprecated-declarations" "The author of this declaration has marked it as one to stop using."
    On UnusedResult "unused-result" "This function's result matters, and the call throws it away."
    On ReturnLocalAddr "return-local-addr" "A local variable ends when its function returns. Use malloc, or let the caller pass a buffer."
    On ReturnType "return-type" "On some path this function ends without a return, so its caller gets a garbage value."
    On SizeofArrayArgument "sizeof-array-argument" "An array parameter is really a pointer, so sizeof gives 8. Pass the length as another parameter."
    On Format "format" "Each % conversion reads or writes an argument of one exact type. A mismatch prints garbage or corrupts memory."
    On FormatExtraArgs "format-extra-args" "The format has no % conversion for this argument, so it is not used."
    On ArrayBounds "array-bounds" "An array of N elements has indexes 0 to N-1. Anything else is other memory."
    On Uninitialized "uninitialized" "A local variable holds garbage until it is given a value."
    On StringCompare "string-compare" "== compares the addresses of strings, not their characters. Use strcmp(a, b) == 0."
    On FreeNonheapObject "free-nonheap-object" "Only memory that came from malloc, calloc or realloc may be freed."
    On Varargs "varargs" "va_start names the last fixed parameter, and va_arg cannot name a type that is promoted when passed."
    On SwitchUnreachable "switch-unreachable" "Code before a switch's first case never runs."
    On NoreturnReturns "invalid-noreturn" "A function declared noreturn must never come back to its caller."
    On AssignmentAsCondition "parentheses" "= stores a value, and == compares. A condition that stores a constant always gives the same answer."
    On ChainedComparison "parentheses" "C compares two values at a time, and each comparison gives 0 or 1. Join two comparisons with &&."
    On XorUsedAsPow "xor-used-as-pow" "^ is exclusive or. For a power, use pow, or 1 << n for a power of two."
    On UseAfterFree "use-after-free" "Once memory is freed it must not be read, written or freed again. Copy what you need first."
    On AllocSize "alloc-size" "The block is smaller than the type that will be stored in it. Use sizeof *pointer."
    On FoldingConstant "gnu-folding-constant" "In C a const variable is not a constant expression, and gcc refuses this. Use #define or an enum."
    All Address "address" "The address of a variable or function is never null, so this test always gives the same answer."
    All Parentheses "parentheses" "This is valid C, but it probably does not group or compare the way it reads."
    All DanglingElse "dangling-else" "An else belongs to the nearest if, whatever the indentation. Braces make it plain."
    All LogicalNotParentheses "logical-not-parentheses" "! applies only to the operand next to it, not to the whole comparison."
    All MisleadingIndentation "misleading-indentation" "Without braces, if, for and while control only one statement, whatever the indentation."
    All MaybeUninitialized "maybe-uninitialized" "On some path to this line the variable has not been given a value."
    All UnusedVariable "unused-variable" "Nothing uses this variable. Remove it, or check for a misspelt name."
    All UnusedButSetVariable "unused-but-set-variable" "This variable is given a value that nothing reads."
    All UnusedFunction "unused-function" "This static function is never called."
    All UnusedLabel "unused-label" "No goto names this label. In a switch, check for a missing 'case'."
    All UnusedValue "unused-value" "This computes a value and throws it away. Look for == where = was meant, or a call without ()."
    All UnusedLocalTypedefs "unused-local-typedefs" "Nothing uses this typedef."
    All Switch "switch" "The switch has no default, and its cases do not match the enum's values."
    All CharSubscripts "char-subscripts" "A char can be negative, which would index before the array. Cast it to unsigned char."
    All PointerSign "pointer-sign" "These pointers differ in whether their target is signed."
    All Main "main" "main returns int, and takes either nothing or (int argc, char **argv)."
    All Comment "comment" "Comments do not nest: the first */ ends them."
    All Trigraphs "trigraphs" "In strict modes before C23, ?? and a third character stand for another character."
    All UnknownPragmas "unknown-pragmas" "The compiler does not know this #pragma, and ignores it."
    All SequencePoint "sequence-point" "The variable is changed and used again in one expression, and C does not say which happens first."
    All TautologicalCompare "tautological-compare" "This comparison always gives the same answer."
    All BoolCompare "bool-compare" "A truth value is 0 or 1, so this comparison always gives the same answer."
    All BoolOperation "bool-operation" "~ flips every bit, so it makes any truth value true. Use ! instead."
    All IntInBoolContext "int-in-bool-context" "This arithmetic is used as a truth value, which suggests a mistyped operator."
    All EnumCompare "enum-compare" "These values belong to different enums."
    All SizeofPointerDiv "sizeof-pointer-div" "sizeof a pointer is 8, not the size of the array that it points to, so this is not the length."
    All SizeofPointerMemaccess "sizeof-pointer-memaccess" "sizeof a pointer is 8, not the size of the memory that it points to."
    All MemsetTransposedArgs "memset-transposed-args" "memset takes the value first and the length last."
    All Nonnull "nonnull" "This function must not be given a null pointer."
    All MissingBraces "missing-braces" "Each inner array or struct should have its own braces."
    All InfiniteRecursion "infinite-recursion" "Every path through this function calls it again, so it runs until the stack overflows."
    All FormatZeroLength "format-zero-length" "An empty format prints nothing."
    All FormatOverflow "format-overflow" "The text that this call writes does not fit in the array."
    On StringopOverflow "stringop-overflow" "This call writes more bytes than the array holds. A string needs one more for its final '\\0'."
    All DuplicateDeclSpecifier "duplicate-decl-specifier" "This qualifier is given twice. To make the pointer itself const, put const after the *."
    All MultistatementMacros "multistatement-macros" "Only the macro's first statement is controlled here. Wrap its body in do { } while (0)."
    Extra SignCompare "sign-compare" "The signed value is converted to unsigned first, so a negative number compares as huge."
    Extra TypeLimits "type-limits" "The type's range makes this comparison always give the same answer. Unsigned values are never negative."
    On EmptyBody "empty-body" "The semicolon is the whole body, so the next statement runs regardless."
    Extra ImplicitFallthrough "implicit-fallthrough" "Without break, control runs on into the next case. If that is meant, say /* fall through */."
    Extra MissingFieldInitializers "missing-field-initializers" "The members that are not listed become zero."
    Extra OverrideInit "override-init" "This element already has an initial value, which is replaced."
    Extra IgnoredQualifiers "ignored-qualifiers" "const on a returned value has no effect."
    Extra OldStyleDeclaration "old-style-declaration" "static, extern and typedef belong at the start of a declaration."
    Extra EnumConversion "enum-conversion" "A value of one enum is used as another."
    Extra AbsoluteValue "absolute-value" "abs is for int, labs for long and fabs for double."
    Extra ShiftNegativeValue "shift-negative-value" "Shifting a negative number left is undefined."
    Off UnusedParameter "unused-parameter" "Nothing uses this parameter. If that is meant, write (void)name; in the body."
    Off UnusedButSetParameter "unused-but-set-parameter" "A parameter is a copy, so changing it has no effect on the caller. Pass a pointer."
    Off Shadow "shadow" "This declaration hides another of the same name until the end of its block."
    Off Conversion "conversion" "The new type cannot hold every value of the old one."
    Off SignConversion "sign-conversion" "Converting between signed and unsigned changes negative or very large values."
    Off FloatConversion "float-conversion" "This conversion drops the fraction, or some precision."
    Off DoublePromotion "double-promotion" "This float is silently widened to double."
    Off FloatEqual "float-equal" "Floating-point results are rounded, so test whether the difference is small instead."
    Off LogicalOp "logical-op" "This && or || always gives the same answer, or & or | was meant."
    Off StrictPrototypes "strict-prototypes" "Before C23, () leaves the parameters unchecked. Write (void) for none."
    Off OldStyleDefinition "old-style-definition" "Give the parameters' types inside the parentheses, so that calls are checked."
    Off MissingPrototypes "missing-prototypes" "Declare this function in a header, or make it static."
    Off MissingDeclarations "missing-declarations" "Declare this function in a header, or make it static."
    Off DeclarationAfterStatement "declaration-after-statement" "C89 wants a block's declarations before its statements."
    Off Vla "vla" "This array's length is known only at run time, and a large one overflows the stack."
    Off PointerArith "pointer-arith" "void and functions have no size. Cast to char * to count in bytes."
    Off CastQual "cast-qual" "This cast removes const or volatile from the pointer's target."
    Off WriteStrings "write-strings" "A string literal cannot be changed, so point to it with const char *."
    Off SwitchDefault "switch-default" "This switch does nothing for values that it does not list."
    Off SwitchEnum "switch-enum" "This switch does not list every value of the enum."
    Off FormatSecurity "format-security" "A % in this text would be read as a conversion. Use \"%s\" as the format."
    Off FormatNonliteral "format-nonliteral" "The format is not a literal, so its arguments cannot be checked."
    Off Undef "undef" "In #if, a name that is not a macro counts as 0."
    Off Pedantic "pedantic" "This is an extension to the C standard that was selected."
}

pub(crate) const COUNT: usize = NAMES.len();

impl Problem {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// What the problem means and how it is usually mended, for a beginner.
    pub fn explanation(self) -> &'static str {
        EXPLANATIONS[self as usize]
    }

    /// Whether this is an error that no option turns off.
    pub fn is_error(self) -> bool {
        self.class() == Class::Error
    }

    pub(crate) fn is_permissive(self) -> bool {
        self.class() == Class::Permissive
    }

    pub(crate) fn class(self) -> Class {
        CLASSES[self as usize]
    }
}
