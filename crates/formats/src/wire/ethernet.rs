//! Ethernet framing, with the 802.1Q tag and the additions of PRP and HSR (IEC 62439-3).

use std::fmt;

/// The bytes of the frame check sequence, which a frame's size includes and a capture does not.
pub const FCS: usize = 4;
/// The size of the largest frame, before PRP or HSR add to it.
pub const LARGEST_FRAME: usize = 1522;
const SMALLEST_FRAME: usize = 64;

/// The EtherTypes that wiretime writes and recognises.
pub mod ether_type {
    /// An 802.1Q tag.
    pub const VLAN: u16 = 0x8100;
    /// GOOSE.
    pub const GOOSE: u16 = 0x88B8;
    /// Sampled values.
    pub const SV: u16 = 0x88BA;
    /// Set aside by IEEE 802 for local experiments.
    pub const EXPERIMENTAL: u16 = 0x88B5;
    /// An HSR tag.
    pub const HSR: u16 = 0x892F;
    /// The end of a PRP trailer, and the supervision frames of PRP and HSR.
    pub const PRP: u16 = 0x88FB;
}

/// An Ethernet address. It is shown as SCL writes it: `01-0C-CD-04-00-01`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mac(pub [u8; 6]);

impl Mac {
    /// Reads six hexadecimal bytes joined by dashes or colons.
    pub fn parse(text: &str) -> Option<Mac> {
        let bytes: Option<Vec<u8>> =
            text.split(['-', ':']).map(|byte| u8::from_str_radix(byte.trim(), 16).ok()).collect();
        bytes?.try_into().ok().map(Mac)
    }

    /// Whether this is a multicast or broadcast address.
    pub fn is_group(self) -> bool {
        self.0[0] & 1 == 1
    }
}

impl fmt::Display for Mac {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d, e, f] = self.0;
        write!(out, "{a:02X}-{b:02X}-{c:02X}-{d:02X}-{e:02X}-{f:02X}")
    }
}

/// An 802.1Q tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tag {
    /// From 0 to 7.
    pub priority: u8,
    /// The VLAN, or 0 for a tag that only gives the priority.
    pub vlan: u16,
}

/// What marks one of the two copies of a frame. `second` is LAN B, or the other way round the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Redundancy {
    /// A trailer after the padding.
    Prp { sequence: u16, second: bool },
    /// A tag before the EtherType.
    Hsr { sequence: u16, second: bool },
}

/// Everything in a frame but its payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Where the frame goes.
    pub destination: Mac,
    /// Its sender.
    pub source: Mac,
    /// Its priority and VLAN.
    pub tag: Option<Tag>,
    /// Its PRP trailer or HSR tag.
    pub redundancy: Option<Redundancy>,
}

impl Header {
    /// The frame around whatever `payload` appends, padded to the least size and without its FCS.
    pub fn frame(&self, ether_type: u16, payload: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut frame = Vec::with_capacity(256);
        frame.extend(self.destination.0);
        frame.extend(self.source.0);
        if let Some(Tag { priority, vlan }) = self.tag {
            frame.extend(words([ether_type::VLAN, u16::from(priority) << 13 | vlan]));
        }
        let type_at = frame.len();
        frame.extend(ether_type.to_be_bytes());
        payload(&mut frame);
        frame.resize(frame.len().max(SMALLEST_FRAME - FCS), 0);
        // Both schemes count the bytes after the first EtherType, their own six included.
        let size = (frame.len() - type_at - 2 + 6) as u16;
        match self.redundancy {
            Some(Redundancy::Prp { sequence, second }) => {
                frame.extend(words([sequence, (0xA + u16::from(second)) << 12 | size, ether_type::PRP]));
            }
            Some(Redundancy::Hsr { sequence, second }) => {
                frame.splice(type_at..type_at, words([ether_type::HSR, u16::from(second) << 12 | size, sequence]));
            }
            None => {}
        }
        frame
    }
}

fn words<const N: usize>(words: [u16; N]) -> impl Iterator<Item = u8> {
    words.into_iter().flat_map(u16::to_be_bytes)
}
