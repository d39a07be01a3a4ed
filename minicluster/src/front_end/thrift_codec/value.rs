//! Thrift's values, and the Rust types that stand for them.

use std::collections::BTreeMap;

use bytes::Bytes;
use strum::VariantArray;

use super::Protocol;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::front_end) enum Value {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    /// Its bits.
    Double(u64),
    /// On the wire a string is the same.
    Binary(Bytes),
    Struct(Struct),
    List(Type, Vec<Value>),
    Set(Type, Vec<Value>),
    Map([Type; 2], Vec<(Value, Value)>),
}

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub(in crate::front_end) enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Double,
    Binary,
    Struct,
    List,
    Set,
    Map,
}

/// In the compact protocol a Boolean is its type's code: that of [`Type::Bool`] for true, and this for false.
pub(super) const COMPACT_FALSE: u8 = 2;

impl Type {
    pub(super) fn code(self, protocol: Protocol) -> u8 {
        let (binary, compact) = match self {
            Self::Bool => (2, 1),
            Self::I8 => (3, 3),
            Self::I16 => (6, 4),
            Self::I32 => (8, 5),
            Self::I64 => (10, 6),
            Self::Double => (4, 7),
            Self::Binary => (11, 8),
            Self::Struct => (12, 12),
            Self::List => (15, 9),
            Self::Set => (14, 10),
            Self::Map => (13, 11),
        };
        if protocol == Protocol::Binary { binary } else { compact }
    }

    pub(super) fn with_code(code: u8, protocol: Protocol) -> Option<Self> {
        let is_false = protocol == Protocol::Compact && code == COMPACT_FALSE;
        let found = Self::VARIANTS.iter().copied().find(|it| it.code(protocol) == code);
        found.or(is_false.then_some(Self::Bool))
    }
}

impl Value {
    pub(super) fn type_of(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::I8(_) => Type::I8,
            Self::I16(_) => Type::I16,
            Self::I32(_) => Type::I32,
            Self::I64(_) => Type::I64,
            Self::Double(_) => Type::Double,
            Self::Binary(_) => Type::Binary,
            Self::Struct(_) => Type::Struct,
            Self::List(..) => Type::List,
            Self::Set(..) => Type::Set,
            Self::Map(..) => Type::Map,
        }
    }
}

/// Fields, each with its number.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::front_end) struct Struct(pub(super) Vec<(i16, Value)>);

impl Struct {
    pub(in crate::front_end) fn with(mut self, number: i16, value: impl Field) -> Self {
        self.0.push((number, value.into_value()));
        self
    }

    pub(in crate::front_end) fn with_optional(
        self,
        number: i16,
        value: Option<impl Field>,
    ) -> Self {
        value.into_iter().fold(self, |fields, value| fields.with(number, value))
    }

    /// Removes a field. One of another type counts as absent, and of several with one number the last counts.
    pub(in crate::front_end) fn take<T: Field>(&mut self, number: i16) -> Option<T> {
        let at =
            self.0.iter().rposition(|(it, value)| *it == number && value.type_of() == T::TYPE)?;
        T::from_value(self.0.remove(at).1)
    }
}

/// A Rust type that stands for one of Thrift's.
pub(in crate::front_end) trait Field: Sized {
    const TYPE: Type;

    fn into_value(self) -> Value;

    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! fields {
    ($($rust:ty => $thrift:ident),*) => {$(
        impl Field for $rust {
            const TYPE: Type = Type::$thrift;

            fn into_value(self) -> Value {
                Value::$thrift(self)
            }

            fn from_value(value: Value) -> Option<Self> {
                if let Value::$thrift(value) = value { Some(value) } else { None }
            }
        }
    )*};
}

fields!(bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, Bytes => Binary, Struct => Struct);

/// A Rust type that stands for one of a service's structs.
pub(in crate::front_end) trait Record: Sized {
    fn into_fields(self) -> Struct;

    fn from_fields(fields: Struct) -> Option<Self>;
}

impl<T: Record> Field for T {
    const TYPE: Type = Type::Struct;

    fn into_value(self) -> Value {
        self.into_fields().into_value()
    }

    fn from_value(value: Value) -> Option<Self> {
        Struct::from_value(value).and_then(T::from_fields)
    }
}

impl Field for String {
    const TYPE: Type = Type::Binary;

    fn into_value(self) -> Value {
        Value::Binary(self.into())
    }

    fn from_value(value: Value) -> Option<Self> {
        Bytes::from_value(value).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl<T: Field> Field for Vec<T> {
    const TYPE: Type = Type::List;

    fn into_value(self) -> Value {
        Value::List(T::TYPE, self.into_iter().map(T::into_value).collect())
    }

    fn from_value(value: Value) -> Option<Self> {
        let Value::List(_, elements) = value else { return None };
        elements.into_iter().map(T::from_value).collect()
    }
}

/// A map's entries, in the order that they have on the wire.
#[derive(Debug)]
pub(in crate::front_end) struct Map<K, V>(pub(in crate::front_end) Vec<(K, V)>);

impl<K: Field, V: Field> Field for Map<K, V> {
    const TYPE: Type = Type::Map;

    fn into_value(self) -> Value {
        let entries = self.0.into_iter().map(|(key, value)| (key.into_value(), value.into_value()));
        Value::Map([K::TYPE, V::TYPE], entries.collect())
    }

    fn from_value(value: Value) -> Option<Self> {
        let Value::Map(_, entries) = value else { return None };
        let entry = |(key, value)| K::from_value(key).zip(V::from_value(value));
        entries.into_iter().map(entry).collect::<Option<_>>().map(Self)
    }
}

impl<K: Field + Ord, V: Field> Field for BTreeMap<K, V> {
    const TYPE: Type = Type::Map;

    fn into_value(self) -> Value {
        Map(Vec::from_iter(self)).into_value()
    }

    fn from_value(value: Value) -> Option<Self> {
        Map::from_value(value).map(|Map(entries)| Self::from_iter(entries))
    }
}

/// A set's elements, in the order that they have on the wire.
pub(in crate::front_end) struct Set<T>(pub(in crate::front_end) Vec<T>);

impl<T: Field> Field for Set<T> {
    const TYPE: Type = Type::Set;

    fn into_value(self) -> Value {
        Value::Set(T::TYPE, self.0.into_iter().map(T::into_value).collect())
    }

    fn from_value(value: Value) -> Option<Self> {
        let Value::Set(kind, elements) = value else { return None };
        Vec::from_value(Value::List(kind, elements)).map(Self)
    }
}
