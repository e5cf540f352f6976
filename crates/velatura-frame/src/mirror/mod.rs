//! Structs and enums that GPU code shares with the host. Rust declares them, and their CUDA and WGSL are written from that.
//!
//! A back end has a test that writes its declarations with [`Cuda`] or [`Wgsl`], and hands them to [`assert_current`].

mod cuda;
mod wgsl;

pub use cuda::Cuda;
pub use wgsl::{Member, Wgsl};

use crate::named::Named;
use std::path::Path;

/// A type that GPU code can declare.
pub trait Mirrored {
    /// What it is made of.
    fn describe() -> Type;
}

/// What a mirrored type is made of.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the numbers are named as in Rust")]
pub enum Type {
    Bool,
    U32,
    I32,
    U64,
    F32,
    /// An enum that is numbered from 0.
    Enum {
        name: &'static str,
        words: &'static [&'static str],
        bytes: usize,
    },
    /// Items of one type, and their count.
    Array(Box<Type>, usize),
    /// An array with an item for each of these words.
    Slots(Box<Type>, &'static [&'static str]),
    Struct(Struct),
}

/// A struct that was declared with [`mirrored!`](crate::mirrored).
#[derive(Clone, Debug)]
pub struct Struct {
    /// Its name in GPU code.
    pub name: &'static str,
    /// The lines of its comment.
    pub comment: &'static [&'static str],
    /// Its size.
    pub bytes: usize,
    /// In the order of their offsets.
    pub fields: Vec<Field>,
}

/// A field of a [`Struct`].
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    /// The lines of its comment.
    pub comment: &'static [&'static str],
    /// Where it starts in the struct.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
    /// Its type in Rust.
    pub kind: Type,
    /// Its type in CUDA, where that says more: `Texel*[2]` for a `[u64; 2]`.
    pub in_cuda: Option<&'static str>,
}

impl Type {
    /// That of an enum which GPU code calls `name`.
    pub fn of_enum<T: Named>(name: &'static str) -> Self {
        Self::Enum { name, words: T::WORDS, bytes: size_of::<T>() }
    }

    fn into_struct(self) -> Struct {
        match self {
            Self::Struct(description) => description,
            other => panic!("{other:?} is no struct"),
        }
    }
}

macro_rules! numbers {
    ($($number:ty: $kind:ident),+) => {$(
        impl Mirrored for $number {
            fn describe() -> Type {
                Type::$kind
            }
        }
    )+};
}

numbers!(bool: Bool, u32: U32, i32: I32, u64: U64, f32: F32);

impl<T: Mirrored, const COUNT: usize> Mirrored for [T; COUNT] {
    fn describe() -> Type {
        Type::Array(Box::new(T::describe()), COUNT)
    }
}

/// Declares a `repr(C)` struct, and makes it [`Mirrored`].
///
/// The text after the struct's `as` is its name in GPU code, and that after a field's `as` is its type in CUDA.
#[macro_export]
macro_rules! mirrored {
    (
        $(#[doc = $comment:literal])*
        #[derive($($derived:path),+)]
        $visibility:vis struct $name:ident as $gpu_name:literal {
            $($(#[doc = $field_comment:literal])* $field_visibility:vis $field:ident: $type:ty $(as $in_cuda:literal)?,)+
        }
    ) => {
        $(#[doc = $comment])*
        #[derive($($derived),+)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[doc = $field_comment])* $field_visibility $field: $type,)+
        }

        impl $crate::mirror::Mirrored for $name {
            fn describe() -> $crate::mirror::Type {
                $crate::mirror::Type::Struct($crate::mirror::Struct {
                    name: $gpu_name,
                    comment: &[$($comment),*],
                    bytes: size_of::<Self>(),
                    fields: vec![$($crate::mirror::Field {
                        name: stringify!($field),
                        comment: &[$($field_comment),*],
                        offset: std::mem::offset_of!(Self, $field),
                        bytes: size_of::<$type>(),
                        kind: <$type as $crate::mirror::Mirrored>::describe(),
                        in_cuda: None $(.or(Some($in_cuda)))?,
                    }),+],
                })
            }
        }
    };
}

/// Makes enums that are [`Named`] mirrored too, under their own names.
macro_rules! mirrored_enums {
    ($($name:ident),+) => {$(
        impl $crate::mirror::Mirrored for $name {
            fn describe() -> $crate::mirror::Type {
                $crate::mirror::Type::of_enum::<Self>(stringify!($name))
            }
        }
    )+};
}
pub(crate) use mirrored_enums;

/// The fields of `T`, and of the structs in it, that `source` never reads: as `.name`, `.name_0` or `job_name(`.
pub fn unread_fields<T: Mirrored>(source: &str) -> Vec<&'static str> {
    let is_read = |name: &str| {
        let ends_there =
            |rest: &str| rest.starts_with("_0") || !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        source.split(&format!(".{name}")).skip(1).any(ends_there) || source.contains(&format!("job_{name}("))
    };
    let mut waiting = T::describe().into_struct().fields;
    let mut unread = Vec::new();
    while let Some(field) = waiting.pop() {
        match field.kind {
            Type::Struct(inner) => waiting.extend(inner.fields),
            _ if field.name == "unused" || is_read(field.name) => {}
            _ => unread.push(field.name),
        }
    }
    unread
}

/// For tests: fails unless the file holds `text`, whatever its line ends. With `VELATURA_BLESS` set, it writes it first.
#[track_caller]
pub fn assert_current(path: &Path, text: &str) {
    if std::env::var_os("VELATURA_BLESS").is_some() {
        std::fs::write(path, text).unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    }
    let committed = std::fs::read_to_string(path).unwrap_or_default();
    assert!(committed.lines().eq(text.lines()), "{} is stale: run this test with VELATURA_BLESS=1", path.display());
}
