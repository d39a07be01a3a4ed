//! Reading a message. Without frames nothing says how long it is, so it is decoded as its bytes arrive.

use std::fmt::Display;
use std::io::{self, Result};

use bytes::Bytes;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::Protocol::{Binary, Compact};
use super::value::{COMPACT_FALSE, Struct, Type, Value};
use super::{
    BINARY_VERSION, COMPACT_ID, COMPACT_VERSION, Codec, Kind, MAX_DEPTH, MAX_MESSAGE_BYTES,
    MAX_NAME_BYTES, MAX_VALUES, Message, Protocol, Transport,
};
use crate::front_end::listener::read_bytes;

impl Codec {
    /// Returns nothing if the input ends between two messages. After an error it is of no further use.
    pub(in crate::front_end) async fn decode(
        self,
        input: &mut (impl AsyncBufRead + Unpin),
    ) -> Result<Option<Message>> {
        if input.fill_buf().await?.is_empty() {
            return Ok(None);
        }
        let max_bytes = match self.transport {
            Transport::Buffered => MAX_MESSAGE_BYTES,
            Transport::Framed { max_bytes } => match input.read_u32().await? as usize {
                len if len <= max_bytes => len,
                len => {
                    return Err(malformed(format_args!(
                        "a frame has {len} bytes; the limit is {max_bytes}"
                    )));
                }
            },
        };
        let Self { protocol, transport } = self;
        let mut decoder =
            Decoder { input, protocol, max_bytes, bytes_left: max_bytes, values_left: MAX_VALUES };
        let message = decoder.message().await?;
        if matches!(transport, Transport::Framed { .. }) && decoder.bytes_left > 0 {
            return Err(malformed("a frame goes on after its message"));
        }
        Ok(Some(message))
    }
}

fn malformed(cause: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

struct Decoder<'a, R> {
    input: &'a mut R,
    protocol: Protocol,
    max_bytes: usize,
    bytes_left: usize,
    values_left: usize,
}

impl<R: AsyncBufRead + Unpin> Decoder<'_, R> {
    async fn message(&mut self) -> Result<Message> {
        let foreign = || malformed("a message does not start as this protocol's do");
        let (method, kind, sequence) = match self.protocol {
            Binary => match u32::from_be_bytes(self.array().await?) {
                word if word >> 16 == BINARY_VERSION => {
                    let len = self.length().await?;
                    (self.name(len).await?, word as u8, self.integer::<4>().await? as i32)
                }
                // The protocol's first version starts with the name.
                len if len as usize <= MAX_NAME_BYTES => {
                    let name = self.name(len as usize).await?;
                    (name, self.byte().await?, self.integer::<4>().await? as i32)
                }
                _ => return Err(foreign()),
            },
            Compact => match self.array().await? {
                [COMPACT_ID, byte] if byte & 0x1f == COMPACT_VERSION => {
                    let (sequence, len) = (self.varint().await? as i32, self.length().await?);
                    (self.name(len).await?, byte >> 5, sequence)
                }
                _ => return Err(foreign()),
            },
        };
        let kind = Kind::from_repr(kind)
            .ok_or_else(|| malformed(format_args!("there is no kind of message {kind}")))?;
        Ok(Message { method, kind, sequence, body: self.fields(1).await? })
    }

    /// A frame looks like a name of the first version. Checking that keeps its sender from waiting for an answer.
    async fn name(&mut self, len: usize) -> Result<String> {
        let not_a_name = || malformed("a message does not start with the name of a method");
        let name = self
            .bytes(Some(len).filter(|len| *len <= MAX_NAME_BYTES).ok_or_else(not_a_name)?)
            .await?;
        let name = str::from_utf8(&name).ok().filter(|name| !name.contains(char::is_control));
        name.map(String::from).ok_or_else(not_a_name)
    }

    async fn fields(&mut self, depth: usize) -> Result<Struct> {
        let (mut fields, mut number) = (Vec::new(), 0_i16);
        loop {
            let (step, code) = match (self.protocol, self.byte().await?) {
                (_, 0) => {
                    fields.shrink_to_fit();
                    return Ok(Struct(fields));
                }
                (Binary, byte) => (0, byte),
                (Compact, byte) => (byte >> 4, byte & 0xf),
            };
            number = match step {
                0 => self.integer::<2>().await? as i16,
                _ => number.wrapping_add(step.into()),
            };
            self.count_values(1)?;
            let value = match (self.protocol, self.type_with(code)?) {
                (Compact, Type::Bool) => Value::Bool(code != COMPACT_FALSE),
                (_, kind) => self.value(kind, depth).await?,
            };
            fields.push((number, value));
        }
    }

    async fn value(&mut self, kind: Type, depth: usize) -> Result<Value> {
        Ok(match kind {
            Type::Bool => Value::Bool(self.byte().await? == 1),
            Type::I8 => Value::I8(self.byte().await? as i8),
            Type::I16 => Value::I16(self.integer::<2>().await? as i16),
            Type::I32 => Value::I32(self.integer::<4>().await? as i32),
            Type::I64 => Value::I64(self.integer::<8>().await?),
            Type::Double if self.protocol == Compact => {
                Value::Double(u64::from_le_bytes(self.array().await?))
            }
            Type::Double => Value::Double(u64::from_be_bytes(self.array().await?)),
            Type::Binary => {
                let len = self.length().await?;
                Value::Binary(self.bytes(len).await?)
            }
            _ if depth == MAX_DEPTH => {
                return Err(malformed(format_args!(
                    "values are nested more than {MAX_DEPTH} deep"
                )));
            }
            Type::Struct => Value::Struct(Box::pin(self.fields(depth + 1)).await?),
            Type::List => Box::pin(self.list(Value::List, depth + 1)).await?,
            Type::Set => Box::pin(self.list(Value::Set, depth + 1)).await?,
            Type::Map => Box::pin(self.map(depth + 1)).await?,
        })
    }

    async fn list(&mut self, make: fn(Type, Vec<Value>) -> Value, depth: usize) -> Result<Value> {
        let (code, len) = match (self.protocol, self.byte().await?) {
            (Binary, code) => (code, self.length().await?),
            (Compact, byte @ 0xf0..) => (byte & 0xf, self.length().await?),
            (Compact, byte) => (byte & 0xf, (byte >> 4).into()),
        };
        let (kind, mut elements) = (self.type_with(code)?, Vec::new());
        for _ in 0..self.count_values(len)? {
            elements.push(self.value(kind, depth).await?);
        }
        Ok(make(kind, elements))
    }

    async fn map(&mut self, depth: usize) -> Result<Value> {
        let ([key, value], len) = match self.protocol {
            Binary => (self.array().await?, self.length().await?),
            Compact => match self.length().await? {
                // An empty map does not say what it would hold.
                0 => return Ok(Value::Map([Type::Binary; 2], Vec::new())),
                len => (self.byte().await.map(|byte| [byte >> 4, byte & 0xf])?, len),
            },
        };
        let (key, value, mut entries) = (self.type_with(key)?, self.type_with(value)?, Vec::new());
        self.count_values(len.saturating_mul(2))?;
        for _ in 0..len {
            entries.push((self.value(key, depth).await?, self.value(value, depth).await?));
        }
        Ok(Value::Map([key, value], entries))
    }

    fn type_with(&self, code: u8) -> Result<Type> {
        Type::with_code(code, self.protocol)
            .ok_or_else(|| malformed(format_args!("there is no type {code}")))
    }

    fn count_values(&mut self, count: usize) -> Result<usize> {
        self.values_left = self.values_left.checked_sub(count).ok_or_else(|| {
            malformed(format_args!("a message has more than {MAX_VALUES} fields and elements"))
        })?;
        Ok(count)
    }

    /// A negative one comes out as too large for any limit.
    async fn length(&mut self) -> Result<usize> {
        Ok(match self.protocol {
            Binary => u32::from_be_bytes(self.array().await?) as usize,
            Compact => self.varint().await?.try_into().unwrap_or(usize::MAX),
        })
    }

    /// Reads a number whose type has `WIDTH` bytes. The caller cuts the result down to those.
    async fn integer<const WIDTH: usize>(&mut self) -> Result<i64> {
        Ok(match self.protocol {
            Binary => self
                .array::<WIDTH>()
                .await?
                .into_iter()
                .fold(0, |high, byte| high << 8 | i64::from(byte)),
            Compact => {
                self.varint().await.map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))?
            }
        })
    }

    async fn varint(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte().await?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(malformed("a number has more than 64 bits"))
    }

    async fn byte(&mut self) -> Result<u8> {
        self.array().await.map(|[byte]| byte)
    }

    async fn array<const LEN: usize>(&mut self) -> Result<[u8; LEN]> {
        self.count_bytes(LEN)?;
        let mut array = [0; LEN];
        self.input.read_exact(&mut array).await?;
        Ok(array)
    }

    async fn bytes(&mut self, len: usize) -> Result<Bytes> {
        self.count_bytes(len)?;
        read_bytes(self.input, len).await
    }

    fn count_bytes(&mut self, count: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(count).ok_or_else(|| {
            malformed(format_args!("a message goes on beyond its {} bytes", self.max_bytes))
        })?;
        Ok(())
    }
}
