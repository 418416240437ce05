//! Threads for what works in batches: the relay, the views, the tracker and the workers.
//!
//! A batch keeps a thread busy for many milliseconds, and holds a connection for longer. With threads
//! and connections of its own, it holds up no request.

use std::{cell::Cell, io};

use tokio::runtime::{Builder, Runtime};

thread_local! {
    static IS_HERE: Cell<bool> = const { Cell::new(false) };
}

pub fn runtime() -> io::Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    builder.thread_name("background").on_thread_start(|| IS_HERE.set(true)).enable_all().build()
}

pub(crate) fn is_here() -> bool {
    IS_HERE.get()
}
