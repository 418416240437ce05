//! The guide in docs/first-order.md does what it says.

use std::{env, path::Path};

use tokio::process::Command;

use crate::harness::{Process, in_time, waybill};

const GUIDE: &str = include_str!("../../docs/first-order.md");

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    GUIDE.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[tokio::test]
async fn its_commands_take_an_order_to_the_door_and_print_what_it_shows() {
    let folder = tempfile::tempdir().unwrap();
    let mut server =
        Process::spawn(waybill(&["dev", "--listen", "127.0.0.1:0"]).current_dir(&folder));
    let script = blocks("sh")
        .collect::<String>()
        .replace("http://127.0.0.1:8080", &server.listening().await);

    let binaries = Path::new(env!("CARGO_BIN_EXE_waybill")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &script]).current_dir(&folder).kill_on_drop(true);
    bash.env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()))
        .env("NO_PROXY", "*");
    let output = in_time("the guide's commands", bash.env_remove("WAYBILL_JWT_SECRET").output())
        .await
        .unwrap();

    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}\n{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(blocks("text").filter(|shown| printed.contains(shown)).count(), 2, "{printed}");
    assert!(server.terminate().await.success());
}
