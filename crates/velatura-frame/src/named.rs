//! The words for the variants of an enum, as flags, keywords, settings files and GPU code spell them.

/// An enum whose variants have words. Both lists are in the order of the variants' numbers.
pub trait Named: Copy + 'static {
    /// Every variant.
    const ALL: &[Self];
    /// The word of each.
    const WORDS: &[&str];

    /// This variant's word.
    fn word(self) -> &'static str;

    /// The variant that has this word.
    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|variant| variant.word() == word)
    }
}

/// Implements [`Named`]. A list that lacks a variant, or has them in another order, does not compile.
macro_rules! named {
    ($name:ident { $($variant:ident: $word:literal),+ }) => {
        impl $crate::named::Named for $name {
            const ALL: &[Self] = &[$(Self::$variant),+];
            const WORDS: &[&str] = &[$($word),+];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        const _: () = {
            let all = <$name as $crate::named::Named>::ALL;
            let mut place = 0;
            while place < all.len() {
                assert!(all[place] as usize == place, "the variants are out of order");
                place += 1;
            }
        };
    };
}
pub(crate) use named;
