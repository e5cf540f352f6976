//! Containers among the resources of a DLL. The file is read as data, and never loaded.

use super::{FileError, InFile, Store, container, disk};
use crate::{Records, Topology};
use object::pe::{self, ImageDosHeader, ImageNtHeaders32, ImageNtHeaders64};
use object::read::pe::{ImageNtHeaders, ResourceDirectory, ResourceNameOrId, SectionTable};
use object::{FileKind, LittleEndian as LE};
use std::error::Error;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::Path;

const RESOURCES: [(&str, Topology); 2] = [("WEIGHTS_HT", Topology::Large), ("WEIGHTS_CC_SMALL_FP8", Topology::Small)];
/// How much is read of the file's start, and of the resources' start, where their tables lie.
const TABLE_BYTES: u64 = 1 << 20;

type Found<T> = Result<T, Box<dyn Error>>;

/// Reads the `wanted` model, or else the largest, and lists all that the DLL holds.
pub fn read(store: Store, path: &Path, wanted: Option<Topology>) -> Result<(Records, Vec<Topology>), FileError> {
    let (mut file, len) = store.open(path).in_file(path)?;
    let held = containers(&mut file, len).map_err(|error| format!("is a DLL that is cut short or damaged: {error}"));
    let held = held.in_file(path)?;
    let Some((_, bytes)) = held.iter().find(|(topology, _)| Some(*topology) == wanted).or(held.first()) else {
        let names = RESOURCES.map(|(name, _)| name).join(" or ");
        let problem = format!("is a DLL with no resource {names}; the one that holds a model is nvngx_dlssnr.dll");
        return Err(FileError::new(path, problem));
    };
    let records = container::read(store, path, bytes.start..bytes.end.min(len))?;
    Ok((records, held.into_iter().map(|(topology, _)| topology).collect()))
}

fn containers(file: &mut (impl Read + Seek), len: u64) -> Found<Vec<(Topology, Range<u64>)>> {
    let mut tables_at = |start: u64| disk::read_at(file, start, len.saturating_sub(start).min(TABLE_BYTES) as usize);
    let headers = tables_at(0)?;
    let (sections, resources) = match FileKind::parse(&*headers)? {
        FileKind::Pe32 => parse::<ImageNtHeaders32>(&headers)?,
        _ => parse::<ImageNtHeaders64>(&headers)?,
    };
    let Some(resources) = resources else { return Ok(Vec::new()) };
    let offset_of = |address| {
        let range = sections.pe_file_range_at(address);
        range.map(|(offset, _)| u64::from(offset)).ok_or("a resource lies in no section")
    };
    let tables = tables_at(offset_of(resources)?)?;
    let mut held = Vec::new();
    for (name, topology) in RESOURCES {
        if let Some(entry) = find(ResourceDirectory::new(&tables), name)? {
            let start = offset_of(entry.offset_to_data.get(LE))?;
            held.push((topology, start..start + u64::from(entry.size.get(LE))));
        }
    }
    Ok(held)
}

/// The sections, and the address of the resources.
fn parse<Headers: ImageNtHeaders>(data: &[u8]) -> Found<(SectionTable<'_>, Option<u32>)> {
    let mut offset = ImageDosHeader::parse(data)?.nt_headers_offset().into();
    let (headers, directories) = Headers::parse(data, &mut offset)?;
    let resources = directories.get(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE);
    Ok((headers.sections(data, offset)?, resources.map(|resources| resources.virtual_address.get(LE))))
}

/// The raw-data resource of this name, in its first language. The tree's levels are type, name and language.
fn find<'a>(tree: ResourceDirectory<'a>, name: &str) -> Found<Option<&'a pe::ImageResourceDataEntry>> {
    const SHAPE: &str = "the resources are not a tree of three levels";
    let is_raw_data = |entry: &&pe::ImageResourceDirectoryEntry| entry.name_or_id().id() == Some(pe::RT_RCDATA);
    let Some(raw_data) = tree.root()?.entries.iter().find(is_raw_data) else { return Ok(None) };
    for entry in raw_data.data(tree)?.table().ok_or(SHAPE)?.entries {
        let ResourceNameOrId::Name(found) = entry.name_or_id() else { continue };
        if found.data(tree)?.iter().map(|unit| unit.get(LE)).eq(name.encode_utf16()) {
            let language = entry.data(tree)?.table().and_then(|table| table.entries.first()).ok_or(SHAPE)?;
            return Ok(Some(language.data(tree)?.data().ok_or(SHAPE)?));
        }
    }
    Ok(None)
}
