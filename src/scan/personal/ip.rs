//! Public IP addresses, which lead to a subscriber.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use super::context::Context;
use super::lists::LISTS;
use super::words::digits_end;
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before, run_end};

pub const IP: Kind = Kind {
    id: "ip",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Public IP address",
};

/// The address whose first digit is at `at`.
pub fn at(text: &str, at: usize) -> Option<Hit<'static>> {
    if byte_before(text, at).is_ascii_alphanumeric() {
        return None;
    }
    let span = v4(text, at).or_else(|| v6(text, at))?;
    Some(IP.at(span, Level::Certain))
}

fn v4(text: &str, at: usize) -> Option<Range<usize>> {
    let end = run_end(text, at, 20, |byte| byte.is_ascii_digit() || byte == b'.');
    let written = text[at..end].trim_end_matches('.');
    if written.len() < "1.1.1.1".len() {
        return None;
    }
    let address: Ipv4Addr = written.parse().ok()?;
    let span = at..at + written.len();
    let is_tail =
        byte_before(text, at) == b'.' && byte_at(text, at.wrapping_sub(2)).is_ascii_alphanumeric();
    if is_tail
        || byte_at(text, span.end).is_ascii_alphanumeric()
        || !is_public(address)
        || is_network(text, span.end, 32)
        || LISTS.words.known_ips.has(written)
    {
        return None;
    }
    let (context, cues) = (Context::around(text, &span), &LISTS.cues);
    let octets = address.octets();
    // `1.200.150.100 €`
    let is_amount = octets[1..].iter().all(|&octet| octet >= 100)
        && (context.after(&cues.units) == Some(0) || text[span.end..].starts_with(" €"));
    if is_amount || context.is_claimed_by(&cues.versions, 2, &cues.ip) {
        return None;
    }
    // The parts of a version are mostly small, and it often hangs on a package's name.
    let is_attached =
        matches!(byte_before(text, at), b'-' | b'_' | b'@') || text[..at].ends_with("==");
    let large = octets.iter().filter(|&&octet| octet > 31).count();
    let is_evident = large >= 2 && octets[1] != 0 && !is_attached;
    let reach = if large > 0 { 6 } else { 1 };
    (is_evident || context.follows(&cues.ip, reach)).then_some(span)
}

fn is_public(address: Ipv4Addr) -> bool {
    let is_reserved = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [.., 0]
    );
    !(is_reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn v6(text: &str, at: usize) -> Option<Range<usize>> {
    // All public addresses that have been handed out start with a 2.
    if byte_at(text, at) != b'2' || byte_at(text, at + 4) != b':' {
        return None;
    }
    let end = run_end(text, at, 48, |byte| {
        byte.is_ascii_hexdigit() || byte == b':'
    });
    let written = text[at..end].trim_end_matches(':');
    let address: Ipv6Addr = written.parse().ok()?;
    let span = at..at + written.len();
    let is_nobodys = matches!(
        address.segments(),
        // Documentation, then the resolvers of Google, Cloudflare, Quad9, OpenDNS and AdGuard.
        [0x2001, 0xdb8, ..]
            | [0x2001, 0x4860, 0x4860, ..]
            | [0x2606, 0x4700, 0x4700, ..]
            | [0x2620, 0xfe, ..]
            | [0x2620, 0x119, 0x35 | 0x53, ..]
            | [0x2a10, 0x50c0, ..]
    );
    // A longer row of groups is a fingerprint.
    let is_tail = byte_before(text, at) == b':'
        && byte_at(text, at.wrapping_sub(6)) == b':'
        && byte_at(text, at.wrapping_sub(2)).is_ascii_hexdigit();
    let is_whole = !is_tail && !byte_at(text, span.end).is_ascii_alphanumeric();
    (is_whole && !is_nobodys && !is_network(text, span.end, 64)).then_some(span)
}

/// Whether a prefix length follows that is shorter than one subscriber's.
fn is_network(text: &str, end: usize, own_length: u8) -> bool {
    byte_at(text, end) == b'/'
        && text[end + 1..digits_end(text, end + 1)]
            .parse::<u8>()
            .is_ok_and(|length| length < own_length)
}
