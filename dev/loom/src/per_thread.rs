//! `thread_local!` for loom's threads, which all run on one real thread.

use std::cell::Cell;

macro_rules! thread_local {
    ($(static $name:ident: Cell<$type:ty> = const { $value:expr };)+) => {$(
        const $name: $crate::per_thread::Key<$type> = {
            fn with(work: &mut dyn FnMut(&Cell<$type>)) {
                loom::thread_local!(static VALUE: Cell<$type> = $value);
                VALUE.with(work);
            }
            $crate::per_thread::Key(with)
        };
    )+};
}

type With<T> = fn(&mut dyn FnMut(&Cell<T>));

pub struct Key<T>(pub With<T>);

impl<T: Copy + Default> Key<T> {
    pub fn get(&self) -> T {
        let mut value = T::default();
        self.0(&mut |cell| value = cell.get());
        value
    }

    pub fn replace(&self, mut value: T) -> T {
        self.0(&mut |cell| value = cell.replace(value));
        value
    }

    pub fn set(&self, value: T) {
        self.replace(value);
    }
}
