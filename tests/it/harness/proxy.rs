//! A proxy in front of the tests' Postgres, to watch statements go by and to lose a reply.

use std::sync::{Arc, Mutex};

use reqwest::Url;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use tokio_util::task::AbortOnDropHandle;

pub struct Proxy {
    /// The database's URL, by way of the proxy.
    pub url: String,
    rules: Arc<Mutex<Rules>>,
    _accepting: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Rules {
    marker: String,
    seen: usize,
    loses_next_reply: bool,
}

impl Proxy {
    pub async fn before(database_url: &str) -> Proxy {
        let mut url = Url::parse(database_url).unwrap();
        let server = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap_or(5432));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        url.set_query(Some("sslmode=disable"));
        let rules = Arc::<Mutex<Rules>>::default();
        let shared = rules.clone();
        let accepting = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(
                    client,
                    TcpStream::connect(&server).await.unwrap(),
                    shared.clone(),
                ));
            }
        });
        Proxy { url: url.into(), rules, _accepting: AbortOnDropHandle::new(accepting) }
    }

    /// From now on, counts the statements that contain this text.
    pub fn count(&self, marker: &str) {
        *self.rules.lock().unwrap() =
            Rules { marker: marker.into(), seen: 0, loses_next_reply: false };
    }

    /// As [`Proxy::count`]. The first of them is carried out, but its connection dies before the reply.
    pub fn lose_reply_to(&self, marker: &str) {
        *self.rules.lock().unwrap() =
            Rules { marker: marker.into(), seen: 0, loses_next_reply: true };
    }

    pub fn seen(&self) -> usize {
        self.rules.lock().unwrap().seen
    }
}

impl Rules {
    /// Whether the reply to this request is to be lost.
    fn note(&mut self, request: &[u8]) -> bool {
        let is_marked =
            !self.marker.is_empty() && String::from_utf8_lossy(request).contains(&self.marker);
        self.seen += usize::from(is_marked);
        is_marked && std::mem::take(&mut self.loses_next_reply)
    }
}

async fn relay(
    mut client: TcpStream,
    mut server: TcpStream,
    rules: Arc<Mutex<Rules>>,
) -> io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut request, mut reply, mut is_doomed) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
    loop {
        tokio::select! {
            read = client.read(&mut request) => {
                let request @ [_, ..] = &request[..read?] else { return Ok(()) };
                is_doomed |= rules.lock().unwrap().note(request);
                server.write_all(request).await?;
            }
            read = server.read(&mut reply) => match &reply[..read?] {
                reply @ [_, ..] if !is_doomed => client.write_all(reply).await?,
                _ => return Ok(()),
            },
        }
    }
}
