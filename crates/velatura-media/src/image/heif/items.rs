//! What a HEIF file says of its main picture. The programs that decode it pass on more or less of this, by version.

use crate::boxes;

/// The main picture's properties and metadata.
#[derive(Debug, Default)]
pub(super) struct Description {
    /// Before it is cropped or turned.
    pub size: [usize; 2],
    pub icc: Option<Vec<u8>>,
    /// H.273's codes for the primaries and the transfer curve.
    pub code_points: Option<[u8; 2]>,
    /// The turns and flips that make it upright, in order, as EXIF numbers them.
    pub turns: Vec<usize>,
    pub is_deep: bool,
    /// Whether it is tiled, cropped or has alpha, and so is more than one coded frame.
    pub is_composed: bool,
    /// Whether a depth map, a gain map or a matte is stored with it.
    pub has_maps: bool,
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
}

/// Big-endian fields, one after another.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// The version, the flags and the fields of a box that starts with the first two.
    fn of_full_box(body: &'a [u8]) -> Option<(usize, usize, Self)> {
        let mut fields = Self(body);
        Some((fields.number(1)?, fields.number(3)?, fields))
    }

    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        let (bytes, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(bytes)
    }

    fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.bytes(bytes)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// An item's number or a count, which later versions of a box widen.
    fn id(&mut self, is_wide: bool) -> Option<usize> {
        self.number(if is_wide { 4 } else { 2 })
    }
}

fn child<'a>(row: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    boxes::all(row).find(|found| found.name == *name).map(|found| found.body)
}

fn contains(bytes: &[u8], words: &[u8]) -> bool {
    bytes.windows(words.len()).any(|window| window == words)
}

/// None if the file is damaged.
pub(super) fn describe(file: &[u8]) -> Option<Description> {
    let meta = child(file, b"meta")?.get(4..)?;
    let (version, _, mut fields) = Fields::of_full_box(child(meta, b"pitm")?)?;
    let main = fields.id(version > 0)?;
    let mut description = Description::default();

    let properties = child(meta, b"iprp")?;
    let all: Vec<_> = boxes::all(child(properties, b"ipco")?).collect();
    for place in places_of(main, child(properties, b"ipma")?)? {
        let property = all.get(place)?;
        description.add(&property.name, Fields(property.body))?;
    }
    for auxiliary in all.iter().filter(|property| property.name == *b"auxC") {
        let is_alpha = contains(auxiliary.body, b"auxiliary:alpha") || contains(auxiliary.body, b"auxid:1\0");
        description.is_composed |= is_alpha;
        description.has_maps |= !is_alpha;
    }

    let (version, _, mut list) = Fields::of_full_box(child(meta, b"iinf")?)?;
    list.id(version > 0)?;
    for entry in boxes::all(list.0) {
        let (version, _, mut fields) = Fields::of_full_box(entry.body)?;
        let (item, _protection) = (fields.id(version > 2)?, fields.number(2)?);
        match fields.bytes(4)? {
            b"grid" | b"iovl" | b"iden" => description.is_composed |= item == main,
            b"tmap" => description.has_maps = true,
            b"Exif" if description.exif.is_none() => {
                let data = data_of(item, file, meta)?;
                let mut fields = Fields(&data);
                let skipped = fields.number(4)?;
                description.exif = fields.0.get(skipped..).map(<[u8]>::to_vec);
            }
            b"mime" if contains(fields.0, b"rdf+xml") && describes(item, main, meta) => {
                description.xmp = data_of(item, file, meta);
            }
            _ => {}
        }
    }
    Some(description)
}

impl Description {
    fn add(&mut self, property: &[u8; 4], mut fields: Fields) -> Option<()> {
        match property {
            b"ispe" => self.size = fields.bytes(4).and_then(|_| Some([fields.number(4)?, fields.number(4)?]))?,
            b"pixi" => self.is_deep |= *fields.0.get(5)? > 8,
            b"av1C" => self.is_deep |= fields.0.get(2)? & 0x40 != 0,
            b"clap" => self.is_composed = true,
            // Quarter turns against the clock.
            b"irot" => self.turns.push([1, 8, 3, 6][fields.number(1)? & 3]),
            b"imir" => self.turns.push([4, 2][fields.number(1)? & 1]),
            b"colr" => match fields.bytes(4)? {
                b"nclx" => self.code_points = Some([fields.number(2)? as u8, fields.number(2)? as u8]),
                b"prof" | b"rICC" => self.icc = Some(fields.0.to_vec()),
                _ => {}
            },
            _ => {}
        }
        Some(())
    }
}

/// The places of an item's properties in the list of all.
fn places_of(item: usize, associations: &[u8]) -> Option<Vec<usize>> {
    let (version, flags, mut fields) = Fields::of_full_box(associations)?;
    let (bytes, mask) = if flags & 1 == 1 { (2, 0x7FFF) } else { (1, 0x7F) };
    for _ in 0..fields.number(4)? {
        let (owner, count) = (fields.id(version > 0)?, fields.number(1)?);
        let numbers: Vec<usize> = (0..count).map(|_| fields.number(bytes)).collect::<Option<_>>()?;
        if owner == item {
            return Some(numbers.into_iter().filter_map(|number| (number & mask).checked_sub(1)).collect());
        }
    }
    None
}

/// Whether an item is metadata of `picture`. A gain map has XMP of its own.
fn describes(item: usize, picture: usize, meta: &[u8]) -> bool {
    let Some((version, _, references)) = child(meta, b"iref").and_then(Fields::of_full_box) else { return false };
    boxes::all(references.0).filter(|reference| reference.name == *b"cdsc").any(|reference| {
        let mut fields = Fields(reference.body);
        let is_from_item = fields.id(version > 0) == Some(item) && fields.number(2).is_some();
        is_from_item && std::iter::from_fn(|| fields.id(version > 0)).any(|target| target == picture)
    })
}

/// An item's bytes, which lie in pieces in the file or in its box `idat`.
fn data_of(item: usize, file: &[u8], meta: &[u8]) -> Option<Vec<u8>> {
    let (version, _, mut fields) = Fields::of_full_box(child(meta, b"iloc")?)?;
    let widths = fields.number(2)?;
    let [offset_bytes, length_bytes, base_bytes, index_bytes] = [12, 8, 4, 0].map(|shift| widths >> shift & 15);
    for _ in 0..fields.id(version > 1)? {
        let owner = fields.id(version > 1)?;
        let is_in_box = version > 0 && fields.number(2)? & 15 == 1;
        let (_other_file, base) = (fields.number(2)?, fields.number(base_bytes)?);
        let mut data = Vec::new();
        for _ in 0..fields.number(2)? {
            fields.bytes(if version > 0 { index_bytes } else { 0 })?;
            let (start, length) = (base.checked_add(fields.number(offset_bytes)?)?, fields.number(length_bytes)?);
            if owner == item && data.len() < file.len() {
                let store = if is_in_box { child(meta, b"idat")? } else { file };
                data.extend(store.get(start..)?.get(..length)?);
            }
        }
        if owner == item {
            return Some(data);
        }
    }
    None
}
