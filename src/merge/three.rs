//! The three versions of anything that is merged.

use std::ops::{Deref, Index};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Ours,
    Theirs,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Ours, Side::Theirs];

    pub fn other(self) -> Side {
        Side::BOTH[1 - self as usize]
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Three<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

impl<T> Three<T> {
    pub(super) fn all(value: T) -> Self
    where
        T: Copy,
    {
        Three { base: value, ours: value, theirs: value }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Three<U> {
        Three { base: change(self.base), ours: change(self.ours), theirs: change(self.theirs) }
    }

    pub fn zip<U>(self, other: Three<U>) -> Three<(T, U)> {
        Three {
            base: (self.base, other.base),
            ours: (self.ours, other.ours),
            theirs: (self.theirs, other.theirs),
        }
    }

    pub fn as_ref(&self) -> Three<&T> {
        Three { base: &self.base, ours: &self.ours, theirs: &self.theirs }
    }

    pub fn as_deref(&self) -> Three<&T::Target>
    where
        T: Deref,
    {
        self.as_ref().map(|version| &**version)
    }

    pub fn any(self, test: impl FnMut(T) -> bool) -> bool {
        [self.base, self.ours, self.theirs].into_iter().any(test)
    }

    /// The merged value, unless each side changed it in its own way.
    pub fn pick(self) -> Option<T>
    where
        T: PartialEq,
    {
        if self.ours == self.base {
            Some(self.theirs)
        } else {
            (self.theirs == self.base || self.theirs == self.ours).then_some(self.ours)
        }
    }
}

impl<T> Three<Option<T>> {
    /// Merges one property of the versions that have it. Ours wins if both sides changed it.
    pub(super) fn choose<U: PartialEq>(self, property: impl Fn(T) -> Option<U>) -> Option<U> {
        let Three { base, ours, theirs } = self.map(|version| property(version?));
        if ours.is_some() && (ours != base || theirs.is_none()) { ours } else { theirs.or(base) }
    }

    pub fn transpose(self) -> Option<Three<T>> {
        Some(Three { base: self.base?, ours: self.ours?, theirs: self.theirs? })
    }
}

impl<T> Index<Side> for Three<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Ours => &self.ours,
            Side::Theirs => &self.theirs,
        }
    }
}
