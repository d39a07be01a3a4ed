//! A blocking client that sends whatever it is told to, and never reconnects or pings.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};

use bytes::{Buf, BufMut};

use crate::PATIENCE;

pub const EVENT: i32 = -1;

pub struct Raw(pub TcpStream);

#[derive(Debug, PartialEq)]
pub struct Session {
    pub id: i64,
    pub timeout: i32,
    pub password: Vec<u8>,
}

#[derive(Debug)]
pub struct Reply {
    pub xid: i32,
    pub error: i32,
    pub body: Vec<u8>,
}

pub fn sized(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&(bytes.as_ref().len() as i32).to_be_bytes(), bytes.as_ref()].concat()
}

pub fn request(opcode: i32, fields: &[&[u8]]) -> Vec<u8> {
    sized([&1i32.to_be_bytes(), &opcode.to_be_bytes(), &fields.concat()[..]].concat())
}

pub fn create(path: &str, data: &[u8], flags: i32) -> Vec<u8> {
    let acl = [&[0, 0, 0, 1, 0, 0, 0, 31], &sized("world")[..], &sized("anyone")].concat();
    request(1, &[&sized(path), &sized(data), &acl, &flags.to_be_bytes()])
}

pub fn set_data(path: &str, data: Option<&[u8]>) -> Vec<u8> {
    request(5, &[&sized(path), &data.map_or(vec![0xff; 4], sized), &[0xff; 4]])
}

pub fn get_data(path: &str, watch: bool) -> Vec<u8> {
    request(4, &[&sized(path), &[watch.into()]])
}

pub fn watch_recursively(path: &str) -> Vec<u8> {
    request(106, &[&sized(path), &[0, 0, 0, 1]])
}

impl Raw {
    pub fn open(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(stream)
    }

    pub fn connect(address: SocketAddr) -> (Self, Session) {
        Self::resume(address, &Session { id: 0, timeout: 40_000, password: Vec::new() })
    }

    pub fn resume(address: SocketAddr, session: &Session) -> (Self, Session) {
        let (mut raw, mut hello) = (Self::open(address), vec![0; 12]);
        hello.put_i32(session.timeout);
        hello.put_i64(session.id);
        hello.extend(sized(&session.password));
        raw.send(&sized(hello));
        let welcome = raw.frame().unwrap();
        let mut fields = &welcome[4..];
        let (timeout, id) = (fields.get_i32(), fields.get_i64());
        (raw, Session { id, timeout, password: fields[4..].to_vec() })
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    /// None if the server has closed the connection.
    fn frame(&mut self) -> Option<Vec<u8>> {
        let mut read = |length| {
            let mut bytes = vec![0; length];
            match self.0.read_exact(&mut bytes).map_err(|error| error.kind()) {
                Ok(()) => Some(bytes),
                Err(ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => None,
                Err(error) => panic!("the server neither answered nor hung up: {error}"),
            }
        };
        let length = read(4)?.as_slice().get_u32();
        read(length as usize)
    }

    pub fn reply(&mut self) -> Option<Reply> {
        let frame = self.frame()?;
        let mut fields = &frame[..];
        let (xid, _zxid, error) = (fields.get_i32(), fields.get_i64(), fields.get_i32());
        Some(Reply { xid, error, body: fields.to_vec() })
    }

    /// Sends a request that must succeed, with no event before its reply.
    pub fn call(&mut self, request: &[u8]) -> Vec<u8> {
        self.send(request);
        let reply = self.reply().expect("the server hung up");
        assert_eq!((reply.xid, reply.error), (1, 0));
        reply.body
    }

    /// The path of the event that must come next.
    pub fn event(&mut self) -> String {
        let reply = self.reply().expect("the server hung up");
        assert_eq!(reply.xid, EVENT);
        String::from_utf8(reply.body[12..].to_vec()).unwrap()
    }

    pub fn is_closed(&mut self) -> bool {
        self.frame().is_none()
    }
}

pub fn word(address: SocketAddr, word: &str) -> String {
    let mut raw = Raw::open(address);
    raw.send(format!("{word}\n").as_bytes());
    std::io::read_to_string(raw.0).unwrap()
}
