//! Thread-local values that hold for one call.

use std::cell::Cell;
use std::thread::LocalKey;

/// Runs `work` with `key` set to `value`, and restores it, also when a tool's exception passes through.
pub fn with<V: Copy, T>(key: &'static LocalKey<Cell<V>>, value: V, work: impl FnOnce() -> T) -> T {
    struct Outer<V: Copy + 'static>(&'static LocalKey<Cell<V>>, V);
    impl<V: Copy> Drop for Outer<V> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _outer = Outer(key, key.replace(value));
    work()
}
