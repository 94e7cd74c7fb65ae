//! The values that pass between smith and a plugin, and their Rust types.

use super::{Context, Fault, Function, Result};
use std::collections::BTreeMap;

/// Any value. An empty list and an empty table stand for each other.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Nothing,
    Boolean(bool),
    Number(f64),
    /// The decimal digits of a whole number beyond 2^53, which a `Number` would round.
    Integer(String),
    /// Any bytes; mostly UTF-8.
    Text(Vec<u8>),
    List(Vec<Value>),
    Table(BTreeMap<String, Value>),
    Function(Function),
    Context(Context),
}

pub trait ToValue {
    fn to_value(&self) -> Value;
}

/// Nothing becomes the type's default.
pub trait FromValue: Sized {
    fn from_value(value: Value) -> Result<Self>;
}

fn mismatch<T>(value: Value) -> Result<T> {
    Err(Fault::Error(format!("want {}, got {value:?}", std::any::type_name::<T>())))
}

/// Declares a struct that passes as a table: `table! { Args { who "who": String, } }`.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident $key:literal: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl ToValue for $name {
            fn to_value(&self) -> Value {
                let fields = [$(($key.to_string(), self.$field.to_value())),*];
                Value::Table(fields.into_iter().filter(|(_, value)| *value != Value::Nothing).collect())
            }
        }

        impl FromValue for $name {
            fn from_value(value: Value) -> Result<Self> {
                let mut fields = std::collections::BTreeMap::<String, Value>::from_value(value)?;
                Ok(Self { $($field: FromValue::from_value(fields.remove($key).unwrap_or_default())?,)* })
            }
        }
    };
}

macro_rules! scalar {
    ($type:ty, $case:ident, $to:expr, $from:expr) => {
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                Value::$case($to(self.clone()))
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self> {
                match value {
                    Value::Nothing => Ok(Self::default()),
                    Value::$case(held) => Ok($from(held)),
                    other => mismatch(other),
                }
            }
        }
    };
    ($type:ty, $case:ident) => {
        scalar!($type, $case, std::convert::identity, std::convert::identity);
    };
}

macro_rules! number {
    ($type:ty, $to:expr) => {
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                $to(*self)
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self> {
                match value {
                    Value::Nothing => Ok(Self::default()),
                    Value::Number(number) => Ok(number as $type),
                    Value::Integer(digits) => digits.parse().or_else(|_| mismatch(Value::Integer(digits))),
                    other => mismatch(other),
                }
            }
        }
    };
}

number!(f64, Value::Number);
number!(i64, |n: i64| Value::Integer(n.to_string())); // smith takes a small one as any other number
scalar!(bool, Boolean);
scalar!(Vec<u8>, Text);
scalar!(String, Text, String::into_bytes, |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned());
scalar!(Function, Function);
scalar!(Context, Context);

impl ToValue for Value {
    fn to_value(&self) -> Value {
        self.clone()
    }
}

impl FromValue for Value {
    fn from_value(value: Value) -> Result<Self> {
        Ok(value)
    }
}

impl ToValue for () {
    fn to_value(&self) -> Value {
        Value::Nothing
    }
}

impl FromValue for () {
    fn from_value(_: Value) -> Result<Self> {
        Ok(())
    }
}

impl ToValue for &str {
    fn to_value(&self) -> Value {
        self.as_bytes().to_value()
    }
}

impl ToValue for &[u8] {
    fn to_value(&self) -> Value {
        Value::Text(self.to_vec())
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Nothing, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Result<Self> {
        (value != Value::Nothing).then(|| T::from_value(value)).transpose()
    }
}

impl<T: ToValue> ToValue for Box<T> {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: FromValue> FromValue for Box<T> {
    fn from_value(value: Value) -> Result<Self> {
        T::from_value(value).map(Box::new)
    }
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_value).collect())
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::List(items) => items.into_iter().map(T::from_value).collect(),
            Value::Table(fields) if fields.is_empty() => Ok(Self::new()),
            Value::Nothing => Ok(Self::new()),
            other => mismatch(other),
        }
    }
}

impl<T: ToValue> ToValue for BTreeMap<String, T> {
    fn to_value(&self) -> Value {
        Value::Table(self.iter().map(|(name, field)| (name.clone(), field.to_value())).collect())
    }
}

impl<T: FromValue> FromValue for BTreeMap<String, T> {
    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Table(fields) => fields.into_iter().map(|(name, field)| Ok((name, T::from_value(field)?))).collect(),
            Value::List(items) if items.is_empty() => Ok(Self::new()),
            Value::Nothing => Ok(Self::new()),
            other => mismatch(other),
        }
    }
}
