//! The servers that all tests share: those named in the environment, as `./dev test` does, or else
//! private ones that start on first use and end with this process.

use std::{env, path::Path, sync::LazyLock, thread};

use tokio::runtime;
use uuid::Uuid;
use waybill::services::{DataFolder, Server, Services, kafka};

pub const JWT_SECRET: &str = "a-secret-for-tests-only-0123456789abcdef";

static FOLDER: LazyLock<DataFolder> = LazyLock::new(|| {
    DataFolder::create(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("services")).unwrap()
});
static SERVICES: LazyLock<Services> = LazyLock::new(|| Services::start(&FOLDER, false).unwrap());
static KAFKA: LazyLock<(Server, String)> =
    LazyLock::new(|| kafka::start(&FOLDER.path().join("kafka")).unwrap());

pub(super) fn database_url() -> String {
    env::var("DATABASE_URL").unwrap_or_else(|_| SERVICES.addresses().database_url.clone())
}

/// The shared Redis. Waybill's keys begin with an id of its database, so tests do not meet there.
pub fn redis_url() -> String {
    env::var("REDIS_URL").unwrap_or_else(|_| SERVICES.addresses().redis_url.clone())
}

pub(super) fn kafka_brokers() -> String {
    env::var("KAFKA_BROKERS").unwrap_or_else(|_| KAFKA.1.clone())
}

/// A name that no other test has, in this run or another.
pub(super) fn unique_name() -> String {
    format!("test{}", Uuid::new_v4().simple())
}

/// Runs asynchronous work from a `drop`, where the test's own runtime cannot be used.
pub(super) fn clean_up(work: impl Future<Output = anyhow::Result<()>> + Send) {
    let run = || runtime::Builder::new_current_thread().enable_all().build()?.block_on(work);
    let outcome = thread::scope(|scope| scope.spawn(run).join().unwrap());
    // A second panic would abort the run and hide the first.
    if !thread::panicking() {
        outcome.expect("cleaning up after the test");
    }
}
