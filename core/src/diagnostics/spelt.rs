//! Serializes an answer with its options spelt for one front end.

use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::text::{Spelling, Text, has_mentions};

/// Serializes as its value does, apart from the options that each [`Text`] in it mentions.
///
/// It wraps the serializer, and each value that passes through that, in itself.
pub struct Spelt<T>(pub T, pub Spelling);

impl<T: Serialize> Serialize for Spelt<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Spelt(serializer, self.1))
    }
}

/// Methods that pass a plain value on, that pass a value on wrapped, or that open a collection.
macro_rules! forward {
    (plain $($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method(self, $($name: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
    (wrapped $($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<T: ?Sized + Serialize>(self, $($name: $type,)* it: &T) -> Result<S::Ok, S::Error> {
            self.0.$method($($name,)* &Spelt(it, self.1))
        }
    )*};
    (opening $($method:ident($($name:ident: $type:ty),*) $collection:ident)*) => {$(
        type $collection = Spelt<S::$collection>;

        fn $method(self, $($name: $type),*) -> Result<Self::$collection, S::Error> {
            Ok(Spelt(self.0.$method($($name),*)?, self.1))
        }
    )*};
}

impl<S: Serializer> Serializer for Spelt<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn collect_str<T: ?Sized + Display>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.serialize_str(&format!("{value:#}"))
    }

    fn serialize_str(self, text: &str) -> Result<S::Ok, S::Error> {
        match has_mentions(text) {
            true => self.0.serialize_str(&Text::from(text).spelt(self.1)),
            false => self.0.serialize_str(text),
        }
    }

    forward! { plain
        serialize_bool(it: bool) serialize_char(it: char) serialize_bytes(it: &[u8])
        serialize_i8(it: i8) serialize_i16(it: i16) serialize_i32(it: i32) serialize_i64(it: i64)
        serialize_u8(it: u8) serialize_u16(it: u16) serialize_u32(it: u32) serialize_u64(it: u64)
        serialize_i128(it: i128) serialize_u128(it: u128)
        serialize_f32(it: f32) serialize_f64(it: f64)
        serialize_none() serialize_unit() serialize_unit_struct(name: &'static str)
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str)
    }

    forward! { wrapped
        serialize_some() serialize_newtype_struct(name: &'static str)
        serialize_newtype_variant(name: &'static str, index: u32, variant: &'static str)
    }

    forward! { opening
        serialize_seq(length: Option<usize>) SerializeSeq
        serialize_map(length: Option<usize>) SerializeMap
        serialize_tuple(length: usize) SerializeTuple
        serialize_struct(name: &'static str, length: usize) SerializeStruct
        serialize_tuple_struct(name: &'static str, length: usize) SerializeTupleStruct
        serialize_tuple_variant(name: &'static str, index: u32, variant: &'static str, length: usize)
            SerializeTupleVariant
        serialize_struct_variant(name: &'static str, index: u32, variant: &'static str, length: usize)
            SerializeStructVariant
    }
}

macro_rules! collections {
    ($($collection:ident: $($method:ident($($key:ident)?))*;)*) => {$(
        impl<S: ser::$collection> ser::$collection for Spelt<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: ?Sized + Serialize>(
                &mut self,
                $($key: &'static str,)?
                value: &T,
            ) -> Result<(), S::Error> {
                self.0.$method($($key,)? &Spelt(value, self.1))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

collections! {
    SerializeSeq: serialize_element();
    SerializeMap: serialize_key() serialize_value();
    SerializeTuple: serialize_element();
    SerializeStruct: serialize_field(key);
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeStructVariant: serialize_field(key);
}
