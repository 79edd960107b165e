//! The byte layout of cache records: little-endian numbers and length-prefixed runs, read without a schema.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::model::bytes;
use crate::model::pattern::Pattern;

pub(crate) trait Codec: Sized {
    fn encode(&self, out: &mut Vec<u8>);
    /// Reads one value off the front of `input`. `None` means damage.
    fn decode(input: &mut &[u8]) -> Option<Self>;

    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.encode(&mut out);
        out
    }
}

/// Implements [`Codec`] for a struct, field by field.
macro_rules! codec_struct {
    ($name:ident { $($field:ident),+ $(,)? }) => {
        impl $crate::model::codec::Codec for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                $($crate::model::codec::Codec::encode(&self.$field, out);)+
            }

            fn decode(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::model::codec::Codec::decode(input)?),+ })
            }
        }
    };
}

/// Implements [`Codec`] for an enum without fields.
macro_rules! codec_enum {
    ($name:ident { $($variant:ident),+ $(,)? }) => {
        impl $crate::model::codec::Codec for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant)|+ => out.push(*self as u8),
                }
            }

            fn decode(input: &mut &[u8]) -> Option<Self> {
                let tag = *input.split_off_first()?;
                [$(Self::$variant),+].into_iter().find(|variant| *variant as u8 == tag)
            }
        }
    };
}

pub(crate) use codec_enum;
pub(crate) use codec_struct;

macro_rules! codec_number {
    ($($number:ty),+) => {$(
        impl Codec for $number {
            fn encode(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }

            fn decode(input: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(input.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )+};
}

codec_number!(u32, u64);

/// Bytes that are copied in one piece, and understood later or never.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Blob(pub Vec<u8>);

fn put_run(run: &[u8], out: &mut Vec<u8>) {
    (run.len() as u32).encode(out);
    out.extend_from_slice(run);
}

fn take_run<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::decode(input)? as usize;
    input.split_off(..length)
}

macro_rules! codec_run {
    ($($run:ty: $to_bytes:expr, $from_bytes:expr;)+) => {$(
        impl Codec for $run {
            fn encode(&self, out: &mut Vec<u8>) {
                put_run($to_bytes(self), out);
            }

            fn decode(input: &mut &[u8]) -> Option<Self> {
                take_run(input).and_then($from_bytes)
            }
        }
    )+};
}

impl Blob {
    fn as_slice(&self) -> &[u8] {
        &self.0
    }
}

codec_run! {
    Blob: Blob::as_slice, |run| Some(Blob(run.to_vec()));
    String: String::as_bytes, |run| String::from_utf8(run.to_vec()).ok();
    OsString: bytes::of, |run| Some(bytes::os(run));
    PathBuf: bytes::of, |run| Some(bytes::path(run));
}

impl Codec for Duration {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.as_micros() as u64).encode(out);
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        u64::decode(input).map(Self::from_micros)
    }
}

impl Codec for Pattern {
    fn encode(&self, out: &mut Vec<u8>) {
        put_run(self.as_str().as_bytes(), out);
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        Self::new(&String::decode(input)?).ok()
    }
}

impl Codec for bool {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        input.split_off_first().map(|byte| *byte != 0)
    }
}

impl<T: Codec> Codec for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        for value in self.iter() {
            value.encode(out);
        }
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        if bool::decode(input)? { T::decode(input).map(Some) } else { Some(None) }
    }
}

impl<T: Codec> Codec for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u32).encode(out);
        for item in self.iter() {
            item.encode(out);
        }
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        // Every item takes a byte at least, which bounds what a damaged count can reserve.
        let count = u32::decode(input).map(|count| count as usize).filter(|&count| count <= input.len())?;
        let mut items = Vec::with_capacity(count.min(4096));
        for _ in 0..count {
            items.push(T::decode(input)?);
        }
        Some(items)
    }
}

impl<A: Codec, B: Codec> Codec for (A, B) {
    fn encode(&self, out: &mut Vec<u8>) {
        self.0.encode(out);
        self.1.encode(out);
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        Some((A::decode(input)?, B::decode(input)?))
    }
}
