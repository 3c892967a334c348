//! HPROF's framing, through one buffer. After a write has failed, the rest are dropped.

use crate::os;
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;

const BUFFER: usize = 1 << 20;
const SEGMENT: u8 = 0x1C;
const END: u8 = 0x2C;
const OBJECT_ARRAY: u8 = 0x22;
const PRIMITIVE_ARRAY: u8 = 0x23;
/// The serial number of the one stack trace, which is empty.
pub const TRACE: u32 = 1;

/// An object's address, or a number that no address is. 0 is null.
pub type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Object = 2,
    Byte = 8,
    Short = 9,
    Int = 10,
    Long = 11,
}

impl Type {
    pub fn width(self) -> usize {
        if self == Self::Object { 8 } else { 1 << (self as u8 - Self::Byte as u8) }
    }

    /// The longest array that a record's length, and a Java index, can describe.
    fn most_elements(self) -> usize {
        ((u32::MAX as usize - 32) / self.width()).min(i32::MAX as usize)
    }
}

pub struct Writer<'a> {
    file: &'a File,
    buffer: Vec<u8>,
    /// Where the open segment's contents start. It lies wholly in the buffer.
    segment: Option<usize>,
    written: std::io::Result<usize>,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a File) -> Self {
        let mut writer =
            Self { file, buffer: Vec::with_capacity(2 * BUFFER), segment: None, written: Ok(0) };
        writer.bytes(b"JAVA PROFILE 1.0.2\0").u32(size_of::<Id>() as u32);
        writer.word(os::since_epoch().as_millis() as usize);
        writer
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.buffer.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    pub fn u16(&mut self, value: usize) -> &mut Self {
        self.bytes(&(value as u16).to_be_bytes())
    }

    #[inline]
    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    #[inline]
    pub fn word(&mut self, value: usize) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    /// Starts a top-level record with `length` bytes to follow.
    pub fn record(&mut self, tag: u8, length: usize) -> &mut Self {
        if let Some(start) = self.segment.take() {
            let length = (self.buffer.len() - start) as u32;
            self.buffer[start - 4..start].copy_from_slice(&length.to_be_bytes());
        }
        self.spill();
        self.u8(tag).u32(0).u32(length as u32)
    }

    /// Starts an item of the heap dump with `length` bytes to follow. A long one is a segment by itself.
    #[inline]
    pub fn item(&mut self, tag: u8, length: usize) -> &mut Self {
        if self.segment.is_none() || self.buffer.len() + length >= BUFFER + BUFFER / 2 {
            self.record(SEGMENT, 1 + length);
            self.segment = (length < BUFFER / 2).then_some(self.buffer.len());
        }
        self.u8(tag)
    }

    /// Writes the buffer out if it is full, unless a segment is open.
    #[inline]
    pub fn spill(&mut self) {
        if self.segment.is_none() && self.buffer.len() >= BUFFER {
            self.flush();
        }
    }

    /// Starts an array of references, and gives how many of `length` must follow.
    pub fn object_array(&mut self, id: Id, class: Id, length: usize) -> usize {
        let length = length.min(Type::Object.most_elements());
        self.item(OBJECT_ARRAY, 24 + 8 * length).word(id).u32(TRACE).u32(length as u32).word(class);
        length
    }

    /// # Safety
    /// `memory` must be readable.
    pub unsafe fn primitive_array(&mut self, id: Id, kind: Type, memory: Range<usize>) {
        let width = kind.width();
        let length = (memory.len() / width).min(kind.most_elements());
        self.item(PRIMITIVE_ARRAY, 17 + length * width);
        self.word(id).u32(TRACE).u32(length as u32).u8(kind as u8);
        let end = memory.start + length * width;
        for start in (memory.start..end).step_by(BUFFER / 4) {
            let (at, bytes) = (self.buffer.len(), (end - start).min(BUFFER / 4));
            // SAFETY: the caller's promise.
            self.bytes(unsafe { std::slice::from_raw_parts(start as *const u8, bytes) });
            match width {
                2 => swap_ends::<2>(&mut self.buffer[at..]),
                4 => swap_ends::<4>(&mut self.buffer[at..]),
                8 => swap_ends::<8>(&mut self.buffer[at..]),
                _ => {}
            }
            self.spill();
        }
    }

    pub fn has_failed(&self) -> bool {
        self.written.is_err()
    }

    fn flush(&mut self) {
        if let Ok(before) = self.written {
            self.written = os::write_without_signals(self.file.as_raw_fd(), &self.buffer)
                .map(|()| before + self.buffer.len());
        }
        self.buffer.clear();
    }

    /// Gives the size of the file.
    pub fn finish(mut self) -> std::io::Result<usize> {
        self.record(END, 0).flush();
        self.written
    }
}

fn swap_ends<const WIDTH: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<WIDTH>().0.iter_mut().for_each(|element| element.reverse());
}
