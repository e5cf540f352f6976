//! IPTC's records, and the wrappings that they have in JPEG and in PNG.

/// What starts a JPEG's segment of Photoshop's resources.
pub(super) const PHOTOSHOP: &[u8] = b"Photoshop 3.0\0";
/// The keyword of the PNG text in which ImageMagick, ExifTool and GIMP keep them.
pub(super) const PNG_KEYWORD: &str = "Raw profile type iptc";

const RECORDS: u16 = 0x0404;
/// These show the old picture.
const THUMBNAILS: [u16; 2] = [0x0409, 0x040C];

/// The number, the data and the whole bytes of each of Photoshop's resources.
fn resources(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8], &[u8])> {
    std::iter::from_fn(move || {
        let &[high, low, name_length, ..] = bytes.strip_prefix(b"8BIM")? else { return None };
        let start = 6 + (usize::from(name_length) + 1).next_multiple_of(2) + 4;
        let length = u32::from_be_bytes(*bytes.get(start - 4..)?.first_chunk()?) as usize;
        let data = bytes.get(start..)?.get(..length)?;
        let (whole, rest) = bytes.split_at((start + length).next_multiple_of(2).min(bytes.len()));
        bytes = rest;
        Some((u16::from_be_bytes([high, low]), data, whole))
    })
}

/// The records among some resources, and the other resources that still hold, such as paths.
pub(super) fn from_resources(bytes: &[u8]) -> (Option<Vec<u8>>, Vec<u8>) {
    let records = resources(bytes).find(|resource| resource.0 == RECORDS).map(|resource| resource.1.to_vec());
    let others = resources(bytes).filter(|(number, ..)| *number != RECORDS && !THUMBNAILS.contains(number));
    (records.filter(|records| !records.is_empty()), others.flat_map(|resource| resource.2).copied().collect())
}

/// Whether some resources have a path, as that by which a product is cut out.
pub(super) fn has_paths(bytes: &[u8]) -> bool {
    resources(bytes).any(|(number, ..)| (2000..3000).contains(&number))
}

pub(super) fn to_resource(records: &[u8]) -> Vec<u8> {
    let (length, padding) = ((records.len() as u32).to_be_bytes(), &[0][..records.len() % 2]);
    [&b"8BIM"[..], &RECORDS.to_be_bytes(), &[0, 0], &length, records, padding].concat()
}

/// The text is a name, a length, and the resources or the bare records in hexadecimal, each on a line of its own.
pub(super) fn from_png_text(text: &str) -> Option<Vec<u8>> {
    let hex = text.trim_start().splitn(3, '\n').nth(2)?;
    let digits: Vec<u32> = hex.chars().filter_map(|digit| digit.to_digit(16)).collect();
    let bytes: Vec<u8> = digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect();
    if bytes.starts_with(b"8BIM") { from_resources(&bytes).0 } else { Some(bytes) }
}

pub(super) fn to_png_text(records: &[u8]) -> String {
    let resource = to_resource(records);
    let line =
        |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).chain(["\n".to_owned()]).collect::<String>();
    format!("\niptc\n{:8}\n{}", resource.len(), resource.chunks(36).map(line).collect::<String>())
}
