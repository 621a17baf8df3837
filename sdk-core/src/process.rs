//! The engine's start, and its new start in a forked child.

use crate::service::{self, Service};
use crate::{audience, buffer, external, subscriber, thread, tool};
use rocscope_sync::{contain, fork, warn};

/// Call once, from the library's constructor. Tables go to `services` in this order.
pub fn start(services: &'static [&'static dyn Service]) {
    service::install(services);
    thread::process_began();
    fork::protect(forked);
}

/// Stops all tracing in a forked child that can't go on with it. It takes no lock.
pub extern "C" fn abandon_tools() {
    fork::assume_locks_lost();
    subscriber::all().for_each(|subscriber| audience::switch(subscriber, false));
    if tool::abandon_all() {
        warn!(
            "process {} was forked in the middle of tracing, and is not traced",
            std::process::id()
        );
    }
}

extern "C" fn forked() {
    if fork::locks_lost() {
        return abandon_tools();
    }
    contain(|| {
        external::forked(thread::forked());
        tool::forked();
        buffer::forked();
    });
    service::each(Service::forked);
}
