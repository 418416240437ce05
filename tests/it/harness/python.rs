//! The documentation's Python examples, which use clients that Waybill does not control.

use std::env;

use tokio::process::Command;

/// One of `docs/examples`, run from the project's root in the virtualenv that `./dev test` makes.
pub fn python_example(script: &str) -> Command {
    let python = env::var_os("WAYBILL_PYTHON").expect("WAYBILL_PYTHON, which ./dev test sets");
    let mut command = Command::new(python);
    command.current_dir(env!("CARGO_MANIFEST_DIR")).arg(format!("docs/examples/{script}"));
    command.kill_on_drop(true);
    command
}
