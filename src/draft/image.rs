//! Takes out of an image all that a reviewer would not see: EXIF, XMP, IPTC, comments, thumbnails,
//! and whatever follows its end. The pixels and the colour profile are not touched.

use bytes::Bytes;
use img_parts::jpeg::{Jpeg, JpegSegment, markers};
use img_parts::png::Png;
use img_parts::webp::WebP;
use img_parts::{DynImage, ImageEXIF};

const PNG_CHUNKS: [&[u8; 4]; 15] = [
    b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP",
    b"sBIT", b"pHYs", b"acTL", b"fcTL", b"fdAT",
];
const WEBP_CHUNKS: [&[u8; 4]; 7] = [
    b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP",
];

/// `None` if the bytes are no image of that type.
pub fn without_metadata(bytes: Bytes, media_type: &str) -> Option<Bytes> {
    let mut image = match media_type {
        "image/jpeg" => DynImage::Jpeg(Jpeg::from_bytes(bytes).ok()?),
        "image/png" => DynImage::Png(Png::from_bytes(bytes).ok()?),
        _ => DynImage::WebP(WebP::from_bytes(bytes).ok()?),
    };
    let orientation = image.exif().and_then(only_orientation);
    match &mut image {
        DynImage::Jpeg(jpeg) => *jpeg = bare_jpeg(jpeg.clone())?,
        DynImage::Png(png) => {
            png.chunks_mut()
                .retain(|chunk| PNG_CHUNKS.contains(&&chunk.kind()));
            png.dimensions()?;
        }
        DynImage::WebP(webp) => {
            webp.chunks_mut()
                .retain(|chunk| WEBP_CHUNKS.contains(&&chunk.id()));
            [b"VP8 ", b"VP8L", b"ANMF"]
                .into_iter()
                .find(|pixels| webp.has_chunk(**pixels))?;
        }
    }
    image.set_exif(orientation);
    Some(image.encoder().bytes())
}

fn bare_jpeg(mut jpeg: Jpeg) -> Option<Jpeg> {
    let is_needed = |segment: &JpegSegment| match segment.marker() {
        // Longer ones hold a thumbnail.
        markers::APP0 => {
            segment.contents().starts_with(b"JFIF\0") && segment.contents().len() <= 14
        }
        markers::APP2 => segment.contents().starts_with(b"ICC_PROFILE\0"),
        markers::APP14 => segment.contents().len() <= 12,
        markers::APP1..=markers::APP15 | markers::COM => false,
        _ => true,
    };
    jpeg.segments_mut().retain(is_needed);
    jpeg.dimensions()?;
    let scan_start = jpeg.len() - jpeg.segments().last()?.len_with_entropy();
    let bytes = jpeg.encoder().bytes();
    let (head, scans) = bytes.split_at_checked(scan_start)?;
    Jpeg::from_bytes([head, &bare_scans(scans)?].concat().into()).ok()
}

/// The library takes all from the first scan on as one piece. But a progressive image can have metadata
/// between its scans, and phones append further pictures and whole videos after its end.
fn bare_scans(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut kept = Vec::with_capacity(rest.len());
    loop {
        let (pixels, marked) = rest.split_at(memchr::memchr(markers::P, rest)?);
        kept.extend(pixels);
        let marker = *marked.get(1)?;
        let length = match marker {
            markers::P => 1,
            markers::Z | markers::RST0..=markers::RST7 | markers::EOI => 2,
            _ => 2 + usize::from(u16::from_be_bytes(marked.get(2..4)?.try_into().ok()?)),
        };
        let segment;
        (segment, rest) = marked.split_at_checked(length)?;
        if !matches!(marker, markers::APP0..=markers::APP15 | markers::COM) {
            kept.extend(segment);
        }
        if marker == markers::EOI {
            return Some(kept);
        }
    }
}

/// Without this one field, a photo taken upright would lie on its side.
fn only_orientation(exif: Bytes) -> Option<Bytes> {
    let fields = exif::Reader::new().read_raw(exif.into()).ok()?;
    let turn = fields
        .get_field(exif::Tag::Orientation, exif::In::PRIMARY)?
        .value
        .get_uint(0)
        .filter(|turn| (2..=8).contains(turn))?;
    let header_and_tag = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
    Some(
        [header_and_tag.as_slice(), &[turn as u8], &[0; 6]]
            .concat()
            .into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segment(marker: u8, contents: &[u8]) -> Vec<u8> {
        [
            &[0xFF, marker][..],
            &(contents.len() as u16 + 2).to_be_bytes(),
            contents,
        ]
        .concat()
    }

    fn exif(turn: u16) -> Vec<u8> {
        let field = |tag, value| exif::Field {
            tag,
            ifd_num: exif::In::PRIMARY,
            value,
        };
        let fields = [
            field(
                exif::Tag::Artist,
                exif::Value::Ascii(vec![b"hidden".to_vec()]),
            ),
            field(exif::Tag::Orientation, exif::Value::Short(vec![turn])),
        ];
        let (mut writer, mut output) = (
            exif::experimental::Writer::new(),
            std::io::Cursor::new(Vec::new()),
        );
        fields.iter().for_each(|field| writer.push_field(field));
        writer.write(&mut output, true).unwrap();
        output.into_inner()
    }

    fn jpeg(metadata: &[Vec<u8>], trailer: &[u8]) -> Bytes {
        let picture = [
            segment(markers::SOF0, b"\x08\0\x01\0\x01\x01\x01\x11\0"),
            segment(markers::SOS, b"\x01\x01\0\0\x3f\0"),
            b"\x12\xff\0\x34\xff\xd9".to_vec(),
        ];
        [
            b"\xff\xd8",
            &metadata.concat()[..],
            &picture.concat(),
            trailer,
        ]
        .concat()
        .into()
    }

    #[test]
    fn a_photo_keeps_its_pixels_and_which_way_is_up_and_nothing_else() {
        let photo = |turn| {
            let metadata = [
                segment(markers::APP1, &[b"Exif\0\0", &exif(turn)[..]].concat()),
                segment(markers::APP13, b"hidden"),
                segment(markers::COM, b"hidden"),
            ];
            without_metadata(jpeg(&metadata, b"hidden\xff\xd9"), "image/jpeg").unwrap()
        };
        assert_eq!(photo(1), jpeg(&[], b""));
        let kept = exif::Reader::new()
            .read_raw(Jpeg::from_bytes(photo(6)).unwrap().exif().unwrap().into())
            .unwrap();
        assert_eq!(
            kept.fields()
                .map(|field| (field.tag, field.value.get_uint(0)))
                .collect::<Vec<_>>(),
            [(exif::Tag::Orientation, Some(6))]
        );
    }

    #[test]
    fn a_comment_between_two_scans_goes_too() {
        let progressive = |between: &[u8]| {
            let (first, scan) = (
                jpeg(&[], b""),
                segment(markers::SOS, b"\x01\x01\0\x01\x3f\0"),
            );
            Bytes::from([&first[..first.len() - 2], between, &scan, b"\x56\xff\xd9"].concat())
        };
        let commented = progressive(&segment(markers::COM, b"hidden \xff\xd9"));
        assert_eq!(
            without_metadata(commented, "image/jpeg"),
            Some(progressive(b""))
        );
    }

    #[test]
    fn a_webp_loses_its_metadata() {
        let chunk =
            |id: &[u8], data: &[u8]| [id, &(data.len() as u32).to_le_bytes(), data].concat();
        let pixels = chunk(b"VP8 ", b"\x50\x5a\x00\x9d\x01\x2a\x01\x00\x01\x00");
        let file = |chunks: &[u8]| Bytes::from(chunk(b"RIFF", &[b"WEBP", chunks].concat()));
        let tagged = [
            chunk(b"VP8X", b"\x0c\0\0\0\0\0\0\0\0\0"),
            pixels.clone(),
            chunk(b"EXIF", b"hidden"),
            chunk(b"XMP ", b"hidden"),
        ];
        assert_eq!(
            without_metadata(file(&tagged.concat()), "image/webp").unwrap(),
            file(&pixels)
        );
    }

    #[test]
    fn a_cut_off_image_or_one_of_another_type_is_none() {
        let whole = jpeg(&[], b"");
        assert!(
            (0..whole.len())
                .all(|length| without_metadata(whole.slice(..length), "image/jpeg").is_none())
        );
        assert!(without_metadata(whole, "image/png").is_none());
        assert!(
            without_metadata(Bytes::from_static(b"RIFF\x04\0\0\0WEBP"), "image/webp").is_none()
        );
    }
}
