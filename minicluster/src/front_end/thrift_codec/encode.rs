//! Writing a message.

use bytes::BufMut;
use prost::encoding::encode_varint;

use super::Protocol::{Binary, Compact};
use super::value::{COMPACT_FALSE, Struct, Type, Value};
use super::{BINARY_VERSION, COMPACT_ID, COMPACT_VERSION, Codec, Message, Protocol, Transport};

impl Codec {
    /// Returns nothing if the message is too long for Thrift's lengths, which have 31 bits.
    pub(in crate::front_end) fn encode(self, message: &Message) -> Option<Vec<u8>> {
        let prefix = if matches!(self.transport, Transport::Framed { .. }) { 4 } else { 0 };
        let mut encoder = Encoder { protocol: self.protocol, out: vec![0; prefix] };
        encoder.message(message);
        let len = i32::try_from(encoder.out.len() - prefix).ok()?;
        encoder.out[..prefix].copy_from_slice(&len.to_be_bytes()[..prefix]);
        Some(encoder.out)
    }
}

struct Encoder {
    protocol: Protocol,
    out: Vec<u8>,
}

impl Encoder {
    fn message(&mut self, Message { method, kind, sequence, body }: &Message) {
        match self.protocol {
            Binary => {
                self.out.put_u32(BINARY_VERSION << 16 | *kind as u32);
                self.bytes(method.as_bytes());
                self.out.put_i32(*sequence);
            }
            Compact => {
                self.out.extend([COMPACT_ID, (*kind as u8) << 5 | COMPACT_VERSION]);
                encode_varint((*sequence as u32).into(), &mut self.out);
                self.bytes(method.as_bytes());
            }
        }
        self.fields(body);
    }

    fn fields(&mut self, Struct(fields): &Struct) {
        let mut last = 0;
        for (number, value) in fields {
            let (number, code) = (i64::from(*number), self.code_of(value));
            match (self.protocol, number - last) {
                (Compact, step @ 1..=15) => self.out.push((step as u8) << 4 | code),
                _ => {
                    self.out.push(code);
                    self.integer(number, 2);
                }
            }
            if (self.protocol, value.type_of()) != (Compact, Type::Bool) {
                self.value(value);
            }
            last = number;
        }
        self.out.push(0);
    }

    fn code_of(&self, value: &Value) -> u8 {
        match (self.protocol, value) {
            (Compact, Value::Bool(false)) => COMPACT_FALSE,
            _ => value.type_of().code(self.protocol),
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Bool(_) if self.protocol == Compact => self.out.push(self.code_of(value)),
            Value::Bool(flag) => self.out.push((*flag).into()),
            Value::I8(number) => self.out.put_i8(*number),
            Value::I16(number) => self.integer((*number).into(), 2),
            Value::I32(number) => self.integer((*number).into(), 4),
            Value::I64(number) => self.integer(*number, 8),
            Value::Double(bits) if self.protocol == Compact => self.out.put_u64_le(*bits),
            Value::Double(bits) => self.out.put_u64(*bits),
            Value::Binary(bytes) => self.bytes(bytes),
            Value::Struct(fields) => self.fields(fields),
            Value::List(element, elements) | Value::Set(element, elements) => {
                self.list_header(*element, elements.len());
                elements.iter().for_each(|element| self.value(element));
            }
            Value::Map(types, entries) => {
                self.map_header(*types, entries.len());
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|it| self.value(it));
            }
        }
    }

    fn list_header(&mut self, element: Type, len: usize) {
        let code = element.code(self.protocol);
        match (self.protocol, len) {
            (Compact, ..15) => return self.out.push((len as u8) << 4 | code),
            (Compact, _) => self.out.push(0xf0 | code),
            (Binary, _) => self.out.push(code),
        }
        self.length(len);
    }

    fn map_header(&mut self, types: [Type; 2], len: usize) {
        let [key, value] = types.map(|it| it.code(self.protocol));
        self.out.extend((self.protocol == Binary).then_some([key, value]).into_iter().flatten());
        self.length(len);
        self.out.extend((self.protocol == Compact && len > 0).then_some(key << 4 | value));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.length(bytes.len());
        self.out.extend(bytes);
    }

    fn length(&mut self, len: usize) {
        match self.protocol {
            Binary => self.out.put_u32(len as u32),
            Compact => encode_varint(len as u64, &mut self.out),
        }
    }

    /// Writes a number whose type has `width` bytes.
    fn integer(&mut self, number: i64, width: usize) {
        match self.protocol {
            Binary => self.out.put_int(number, width),
            Compact => encode_varint((number << 1 ^ number >> 63) as u64, &mut self.out),
        }
    }
}
