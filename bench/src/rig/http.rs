//! Just enough HTTP/1.1 to post to a node. The load shares its cores with the server, and a full
//! client would take a good part of them.

use std::io::Write;

use anyhow::{Context, ensure};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

pub struct Connection {
    stream: BufReader<TcpStream>,
    buffer: Vec<u8>,
    line: String,
}

impl Connection {
    pub async fn open(address: &str) -> anyhow::Result<Connection> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Connection { stream: BufReader::new(stream), buffer: Vec::new(), line: String::new() })
    }

    /// Posts JSON, and gives the body of the reply, whatever its status.
    pub async fn post(&mut self, path: &str, token: &str, json: &str) -> anyhow::Result<&[u8]> {
        self.request("POST", path, token, json).await
    }

    pub async fn request(
        &mut self,
        method: &str,
        path: &str,
        token: &str,
        json: &str,
    ) -> anyhow::Result<&[u8]> {
        self.buffer.clear();
        write!(
            self.buffer,
            "{method} {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{json}",
            json.len()
        )?;
        self.stream.write_all(&self.buffer).await?;

        let mut length = None;
        loop {
            self.line.clear();
            ensure!(self.stream.read_line(&mut self.line).await? > 0, "the node hung up");
            match self.line.trim_end().split_once(": ") {
                Some(("content-length", value)) => length = Some(value.parse()?),
                None if self.line == "\r\n" => break,
                _ => {}
            }
        }
        self.buffer.resize(length.context("the reply has no content-length")?, 0);
        self.stream.read_exact(&mut self.buffer).await?;
        Ok(&self.buffer)
    }
}
