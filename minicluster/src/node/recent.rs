//! A map that forgets its oldest entries once it is full.

use std::collections::{BTreeMap, VecDeque};

/// About how many bytes an entry takes besides its value.
const OVERHEAD: usize = 128;

/// The latest entries that fit in about `BYTES` bytes.
pub(crate) struct Recent<K, V, const BYTES: usize> {
    values: BTreeMap<K, V>,
    /// The keys, oldest first, with the sizes of their entries.
    order: VecDeque<(K, usize)>,
    size: usize,
}

impl<K, V, const BYTES: usize> Default for Recent<K, V, BYTES> {
    fn default() -> Self {
        Self { values: BTreeMap::new(), order: VecDeque::new(), size: 0 }
    }
}

impl<K: Copy + Ord, V, const BYTES: usize> Recent<K, V, BYTES> {
    pub(crate) fn get(&self, key: K) -> Option<&V> {
        self.values.get(&key)
    }

    pub(crate) fn insert(&mut self, key: K, value: V, value_size: usize) {
        while self.size > BYTES
            && let Some((oldest, freed)) = self.order.pop_front()
        {
            self.values.remove(&oldest);
            self.size -= freed;
        }
        self.values.insert(key, value);
        self.order.push_back((key, value_size + OVERHEAD));
        self.size += value_size + OVERHEAD;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_are_forgotten() {
        let mut recent = Recent::<_, _, 1000>::default();
        (1..=4).for_each(|n| recent.insert(n, n, 500));
        assert_eq!([1, 2, 3, 4].map(|n| recent.get(n).copied()), [None, None, Some(3), Some(4)]);
    }
}
