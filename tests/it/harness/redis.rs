use nix::sys::signal::Signal;
use reqwest::Url;
use tempfile::TempDir;
use waybill::services::{self, Server};

const PASSWORD: &str = "for-tests-only";

/// A Redis process of one test's own, which it may flush, freeze or stop.
pub struct PrivateRedis {
    server: Option<Server>,
    url: String,
    folder: TempDir,
}

impl PrivateRedis {
    pub fn start() -> PrivateRedis {
        let folder = TempDir::new().unwrap();
        let (server, url) = services::redis::start(folder.path(), PASSWORD).unwrap();
        PrivateRedis { server: Some(server), url, folder }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn flush(&self) {
        let mut connection = redis::Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::cmd("FLUSHALL").exec(&mut connection).unwrap();
    }

    /// SIGSTOP freezes it with its connections open, and SIGCONT wakes it.
    pub fn signal(&self, signal: Signal) {
        self.server.as_ref().expect("a running Redis").signal(signal).unwrap();
    }

    pub fn stop(&mut self) {
        if let Some(server) = self.server.take() {
            // A frozen process would not hear a gentler signal.
            server.signal(Signal::SIGKILL).unwrap();
        }
    }

    /// Brings it back at the same address, empty.
    pub fn restart(&mut self) {
        self.stop();
        let port = Url::parse(&self.url).unwrap().port().unwrap();
        let (server, _) = services::redis::start_on(port, self.folder.path(), PASSWORD).unwrap();
        self.server = Some(server);
    }
}

impl Drop for PrivateRedis {
    fn drop(&mut self) {
        self.stop();
    }
}
