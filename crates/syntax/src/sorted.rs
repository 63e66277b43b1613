//! A set for what is collected once, or is small.
//!
//! Unlike a `BTreeSet`, it adds almost no code to the WebAssembly module. It moves its members to insert one.

use std::ops::Deref;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SortedSet<T>(Vec<T>);

impl<T: Ord> SortedSet<T> {
    pub fn contains(&self, member: &T) -> bool {
        self.0.binary_search(member).is_ok()
    }

    /// Whether it is new.
    pub fn insert(&mut self, member: T) -> bool {
        self.0.binary_search(&member).map_err(|at| self.0.insert(at, member)).is_err()
    }
}

impl<T> Default for SortedSet<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for SortedSet<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Ord> FromIterator<T> for SortedSet<T> {
    fn from_iter<Members: IntoIterator<Item = T>>(members: Members) -> Self {
        let mut members = Vec::from_iter(members);
        members.sort();
        members.dedup();
        Self(members)
    }
}

impl<T: Ord> Extend<T> for SortedSet<T> {
    fn extend<Members: IntoIterator<Item = T>>(&mut self, members: Members) {
        members.into_iter().for_each(|member| _ = self.insert(member));
    }
}

impl<'a, T: Ord + Copy> Extend<&'a T> for SortedSet<T> {
    fn extend<Members: IntoIterator<Item = &'a T>>(&mut self, members: Members) {
        self.extend(members.into_iter().copied());
    }
}

impl<T> IntoIterator for SortedSet<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
