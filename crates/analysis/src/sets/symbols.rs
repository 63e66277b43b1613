//! The characters of names, and sets of them.

/// In the order in which examples prefer them. CoreDNS matches names in lower case.
const ALPHABET: &[u8] = b".abcdefghijklmnopqrstuvwxyz1234567890-_*/+!#$%&,:<=>?[]^`|~";

/// A position in the alphabet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u8);

impl Symbol {
    pub const DOT: Self = Self(0);
    /// It is no character. It singles out the one that was read last, so that captures can be compared.
    pub const MARK: Self = Self(63);

    pub fn of(byte: u8) -> Option<Self> {
        static POSITIONS: [Option<Symbol>; 256] = {
            let mut positions = [None; 256];
            let mut position = 0;
            while position < ALPHABET.len() {
                positions[ALPHABET[position] as usize] = Some(Symbol(position as u8));
                position += 1;
            }
            positions
        };
        POSITIONS[usize::from(byte)]
    }

    /// It is `None` for the mark.
    pub fn byte(self) -> Option<u8> {
        ALPHABET.get(usize::from(self.0)).copied()
    }

    pub fn rank(self) -> u32 {
        self.0.into()
    }
}

/// The symbols of `text`, last first. It is `None` if no name can hold the text.
pub fn backwards(text: &str) -> Option<Vec<Symbol>> {
    text.bytes().rev().map(Symbol::of).collect()
}

/// A set of symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbols(u64);

impl Symbols {
    pub const NONE: Self = Self(0);
    pub const CHARACTERS: Self = Self((1 << ALPHABET.len()) - 1);

    pub fn only(symbol: Symbol) -> Self {
        Self(1 << symbol.0)
    }

    /// The characters that pass `test`.
    pub fn passing(test: impl Fn(u8) -> bool) -> Self {
        let passing = ALPHABET.iter().enumerate().filter(|(_, byte)| test(**byte));
        Self(passing.map(|(position, _)| 1 << position).sum())
    }

    pub fn has(self, symbol: Symbol) -> bool {
        self.0 & (1 << symbol.0) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The most preferred. The set must not be empty.
    pub fn first(self) -> Symbol {
        Symbol(self.0.trailing_zeros() as u8)
    }

    pub fn iter(self) -> impl Iterator<Item = Symbol> {
        (0..64).map(Symbol).filter(move |symbol| self.has(*symbol))
    }
}

/// Splits each of `blocks` into the part that is in `symbols` and the part that is not.
pub fn refine(blocks: &mut Vec<Symbols>, symbols: Symbols) {
    for position in 0..blocks.len() {
        let inside = blocks[position].and(symbols);
        let outside = blocks[position].without(symbols);
        if !inside.is_empty() && !outside.is_empty() {
            blocks[position] = inside;
            blocks.push(outside);
        }
    }
}
