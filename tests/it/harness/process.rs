//! The real binary, run as a user runs it.

use std::process::{ExitStatus, Stdio};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::{Database, JWT_SECRET, Topics, in_time, redis_url};

const SETTINGS: [&str; 5] =
    ["DATABASE_URL", "REDIS_URL", "KAFKA_BROKERS", "KAFKA_TOPIC_PREFIX", "WAYBILL_JWT_SECRET"];

/// The binary with these arguments and no settings. It is killed if the test lets go of it.
pub fn waybill(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_waybill"));
    command.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
    for setting in SETTINGS {
        command.env_remove(setting);
    }
    command
}

/// One test's own installation: what its nodes share with each other, and with no other test.
pub struct Sandbox {
    pub database: Database,
    /// The shared Redis, unless the test puts a [`super::PrivateRedis`] in its place.
    pub redis_url: String,
    pub topics: Option<Topics>,
}

impl Sandbox {
    pub async fn new() -> Sandbox {
        Sandbox { database: Database::create().await, redis_url: redis_url(), topics: None }
    }

    pub async fn with_kafka() -> Sandbox {
        Sandbox { topics: Some(Topics::reserve()), ..Sandbox::new().await }
    }

    /// The environment variables that point a node here.
    pub fn settings(&self) -> Vec<(&'static str, &str)> {
        let mut settings = vec![
            ("DATABASE_URL", self.database.url()),
            ("REDIS_URL", &self.redis_url),
            ("WAYBILL_JWT_SECRET", JWT_SECRET),
        ];
        if let Some(topics) = &self.topics {
            settings.push(("KAFKA_BROKERS", topics.brokers()));
            settings.push(("KAFKA_TOPIC_PREFIX", topics.prefix()));
        }
        settings
    }

    /// The binary with these arguments, pointed here.
    pub fn waybill(&self, arguments: &[&str]) -> Command {
        let mut command = waybill(arguments);
        command.envs(self.settings());
        command
    }

    /// Starts `waybill serve` on a free port. Gives its base URL too.
    pub async fn serve(&self) -> (Process, String) {
        let mut process = Process::spawn(&mut self.waybill(&["serve", "--listen", "127.0.0.1:0"]));
        let url = process.listening().await;
        (process, url)
    }
}

/// A running program, whose standard output the test reads.
pub struct Process {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Process {
        let mut child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        Process { child, output }
    }

    /// The rest of the next line of output that begins with `start`.
    pub async fn line_after(&mut self, start: &str) -> String {
        in_time(start, async {
            while let Some(line) = self.output.next_line().await.unwrap() {
                if let Some(rest) = line.trim_start().strip_prefix(start) {
                    return rest.to_owned();
                }
            }
            panic!("it ended ({}) before printing {start:?}", self.child.wait().await.unwrap());
        })
        .await
    }

    /// Waits until a node takes requests, and gives its base URL.
    pub async fn listening(&mut self) -> String {
        self.line_after("listening on ").await
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id().cast_signed()), signal).unwrap();
    }

    /// Waits for it to end by itself.
    pub async fn exit(mut self) -> ExitStatus {
        in_time("the process ends", self.child.wait()).await.unwrap()
    }

    /// Asks it to stop, with SIGTERM.
    pub async fn terminate(self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        self.exit().await
    }

    /// `kill -9`.
    pub async fn kill(self) {
        self.signal(Signal::SIGKILL);
        self.exit().await;
    }
}
