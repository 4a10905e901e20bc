//! A cache of bounded size that threads share.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

pub(super) struct Memo<K, V> {
    known: RwLock<HashMap<K, V>>,
    capacity: usize,
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { known: RwLock::default(), capacity }
    }

    /// A full cache is emptied. What many files share is soon computed again.
    pub fn get<Q>(&self, key: &Q, compute: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        if let Some(value) = self.known.read().unwrap_or_else(PoisonError::into_inner).get(key) {
            return value.clone();
        }
        let value = compute();
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= self.capacity {
            known.clear();
        }
        known.insert(key.to_owned(), value.clone());
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_computed_once_until_the_cache_is_full() {
        let memo = Memo::new(2);
        let found = [("a", 1), ("a", 2), ("b", 3), ("c", 4), ("a", 5)];
        assert_eq!(found.map(|(key, value)| memo.get(key, || value)), [1, 1, 3, 4, 5]);
    }
}
