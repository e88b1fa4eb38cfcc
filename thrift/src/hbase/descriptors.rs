//! Thrift2's descriptors of tables, families and namespaces, to and from widerow's schemas.

use std::collections::BTreeMap;

use widerow_core::{Error, FamilySchema, Namespace, Result, TableName, TableSchema};

use crate::wire::{Pairs, wire_structs};

/// The names of an enum's values, by number. Unused numbers are empty.
type Names = &'static [&'static str];

const BLOOMS: Names = &["NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH"];
const CODECS: Names = &["LZO", "GZ", "NONE", "SNAPPY", "LZ4", "BZIP2", "ZSTD"];
const ENCODINGS: Names = &["NONE", "", "PREFIX", "DIFF", "FAST_DIFF", "", "", "ROW_INDEX_V1"];
const KEEP_DELETED: Names = &["FALSE", "TRUE", "TTL"];
const DURABILITIES: Names = &["USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL"];

/// What HBase gives a family that does not say.
pub const DEFAULT_VERSIONS: u32 = 1;

/// Descriptors spell out these defaults. Keeping them would make a copied schema differ.
const DEFAULTS: &[(&str, &str)] = &[
    ("CACHE_BLOOMS_ON_WRITE", "false"),
    ("CACHE_DATA_ON_WRITE", "false"),
    ("CACHE_INDEX_ON_WRITE", "false"),
    ("COMPRESS_TAGS", "true"),
    ("DATA_BLOCK_ENCODING", "NONE"),
    ("DFS_REPLICATION", "0"),
    ("DURABILITY", "USE_DEFAULT"),
    ("EVICT_BLOCKS_ON_CLOSE", "false"),
    ("INDEX_BLOCK_ENCODING", "NONE"),
    ("IS_META", "false"),
    ("REPLICATION_SCOPE", "0"),
    ("hbase.store.file-tracker.impl", "DEFAULT"),
];

type Properties = Option<Pairs<String, String>>;

wire_structs! {
    'a;

    struct TTableName<'a> {
        1 => namespace: Option<&'a [u8]>,
        2 => qualifier: &'a [u8],
    }

    struct TColumnFamilyDescriptor<'a> {
        1 => name: &'a [u8],
        2 => attributes: Properties,
        3 => configuration: Properties,
        4 => block_size: Option<i32>,
        5 => bloom: Option<i32>,
        6 => compression: Option<i32>,
        7 => dfs_replication: Option<i16>,
        8 => data_block_encoding: Option<i32>,
        9 => keep_deleted_cells: Option<i32>,
        10 => max_versions: Option<i32>,
        11 => min_versions: Option<i32>,
        12 => scope: Option<i32>,
        13 => time_to_live: Option<i32>,
        14 => block_cache_enabled: Option<bool>,
        15 => cache_blooms_on_write: Option<bool>,
        16 => cache_data_on_write: Option<bool>,
        17 => cache_indexes_on_write: Option<bool>,
        18 => compress_tags: Option<bool>,
        19 => evict_blocks_on_close: Option<bool>,
        20 => in_memory: Option<bool>,
    }

    struct TTableDescriptor<'a> {
        1 => table_name: TTableName<'a>,
        2 => columns: Option<Vec<TColumnFamilyDescriptor<'a>>>,
        3 => attributes: Properties,
        4 => durability: Option<i32>,
    }

    struct TNamespaceDescriptor {
        1 => name: String,
        2 => configuration: Properties,
    }
}

impl<'a> TTableName<'a> {
    pub fn new(name: &'a TableName) -> Self {
        let namespace = Some(name.namespace().as_bytes());
        TTableName { namespace, qualifier: name.qualifier().as_bytes() }
    }

    pub fn to_name(&self) -> Result<TableName> {
        let namespace = self.namespace.filter(|name| !name.is_empty()).unwrap_or(b"default");
        TableName::new([namespace, b":", self.qualifier].concat())
    }
}

impl<'a> TColumnFamilyDescriptor<'a> {
    pub fn new(family: &'a FamilySchema) -> Self {
        let tuning = |name| family.attributes.get(name).map_or("", String::as_str);
        let flag = |name| Some(tuning(name).eq_ignore_ascii_case("true"));
        TColumnFamilyDescriptor {
            name: &family.name,
            attributes: properties(family.attributes.clone()),
            configuration: properties(family.configuration.clone()),
            block_size: Some(family.block_size as i32),
            bloom: Some(number(BLOOMS, &family.bloom.to_string())),
            compression: Some(number(CODECS, &family.compression.to_string())),
            dfs_replication: Some(tuning("DFS_REPLICATION").parse().unwrap_or(0)),
            data_block_encoding: Some(number(ENCODINGS, tuning("DATA_BLOCK_ENCODING"))),
            keep_deleted_cells: Some(number(KEEP_DELETED, "FALSE")),
            max_versions: Some(family.max_versions as i32),
            min_versions: Some(family.min_versions as i32),
            scope: Some(tuning("REPLICATION_SCOPE").parse().unwrap_or(0)),
            time_to_live: Some(family.time_to_live.map_or(i32::MAX, |seconds| seconds as i32)),
            block_cache_enabled: Some(family.block_cache),
            cache_blooms_on_write: flag("CACHE_BLOOMS_ON_WRITE"),
            cache_data_on_write: flag("CACHE_DATA_ON_WRITE"),
            cache_indexes_on_write: flag("CACHE_INDEX_ON_WRITE"),
            compress_tags: Some(!tuning("COMPRESS_TAGS").eq_ignore_ascii_case("false")),
            evict_blocks_on_close: flag("EVICT_BLOCKS_ON_CLOSE"),
            in_memory: Some(family.in_memory),
        }
    }

    /// Fails, naming the setting, if the family has one that widerow lacks.
    pub fn to_schema(&self) -> Result<FamilySchema> {
        let mut family = FamilySchema::new(self.name);
        family.max_versions = DEFAULT_VERSIONS;
        family.configuration = map(&self.configuration);
        let mut settings = map(&self.attributes);
        for (name, value) in self.typed_settings()? {
            settings.extend(value.map(|value| (name.to_owned(), value)));
        }
        for (name, value) in &settings {
            family.set_attribute(name, value)?;
        }
        drop_defaults(&mut family.attributes);
        Ok(family)
    }

    fn typed_settings(&self) -> Result<impl Iterator<Item = (&'static str, Option<String>)>> {
        let settings = [
            ("BLOCKSIZE", text(self.block_size)),
            ("BLOOMFILTER", name(BLOOMS, self.bloom)?),
            ("COMPRESSION", name(CODECS, self.compression)?),
            ("KEEP_DELETED_CELLS", name(KEEP_DELETED, self.keep_deleted_cells)?),
            ("VERSIONS", text(self.max_versions)),
            ("MIN_VERSIONS", text(self.min_versions)),
            ("TTL", text(self.time_to_live)),
            ("BLOCKCACHE", text(self.block_cache_enabled)),
            ("IN_MEMORY", text(self.in_memory)),
            ("DFS_REPLICATION", text(self.dfs_replication)),
            ("DATA_BLOCK_ENCODING", name(ENCODINGS, self.data_block_encoding)?),
            ("REPLICATION_SCOPE", text(self.scope)),
            ("CACHE_BLOOMS_ON_WRITE", text(self.cache_blooms_on_write)),
            ("CACHE_DATA_ON_WRITE", text(self.cache_data_on_write)),
            ("CACHE_INDEX_ON_WRITE", text(self.cache_indexes_on_write)),
            ("COMPRESS_TAGS", text(self.compress_tags)),
            ("EVICT_BLOCKS_ON_CLOSE", text(self.evict_blocks_on_close)),
        ];
        Ok(settings.into_iter())
    }
}

impl<'a> TTableDescriptor<'a> {
    pub fn new(schema: &'a TableSchema) -> Self {
        let mut attributes = schema.attributes.clone();
        attributes.extend(text(schema.max_file_size).map(|size| ("MAX_FILESIZE".into(), size)));
        attributes.extend(schema.read_only.then(|| ("READONLY".into(), "true".into())));
        let durability = attributes.get("DURABILITY").map_or(0, |name| number(DURABILITIES, name));
        TTableDescriptor {
            table_name: TTableName::new(&schema.name),
            columns: Some(schema.families.iter().map(TColumnFamilyDescriptor::new).collect()),
            attributes: properties(attributes),
            durability: Some(durability),
        }
    }

    /// Fails, naming the setting, if the table has one that widerow lacks.
    pub fn to_schema(&self) -> Result<TableSchema> {
        let families = self.columns.iter().flatten().map(TColumnFamilyDescriptor::to_schema);
        let families = families.collect::<Result<_>>()?;
        let mut schema = TableSchema::new(self.table_name.to_name()?, families);
        for (name, value) in map(&self.attributes) {
            schema.set_attribute(&name, &value)?;
        }
        if let Some(durability) = name(DURABILITIES, self.durability)? {
            schema.set("DURABILITY", &durability)?;
        }
        drop_defaults(&mut schema.attributes);
        Ok(schema)
    }
}

impl From<Namespace> for TNamespaceDescriptor {
    fn from(Namespace { name, configuration }: Namespace) -> Self {
        TNamespaceDescriptor { name, configuration: properties(configuration) }
    }
}

impl From<TNamespaceDescriptor> for Namespace {
    fn from(descriptor: TNamespaceDescriptor) -> Self {
        Namespace { configuration: map(&descriptor.configuration), name: descriptor.name }
    }
}

/// Removes the attributes that only spell out one of HBase's defaults.
pub fn drop_defaults(attributes: &mut BTreeMap<String, String>) {
    attributes.retain(|name, value| !DEFAULTS.contains(&(name, value)));
}

fn properties(map: BTreeMap<String, String>) -> Properties {
    (!map.is_empty()).then(|| Pairs(map.into_iter().collect()))
}

fn map(properties: &Properties) -> BTreeMap<String, String> {
    properties.iter().flat_map(|pairs| pairs.0.iter().cloned()).collect()
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

/// The number of the value called `name`, or else 0.
fn number(names: Names, name: &str) -> i32 {
    let found = names.iter().position(|known| !name.is_empty() && known.eq_ignore_ascii_case(name));
    found.unwrap_or(0) as i32
}

fn name(names: Names, number: Option<i32>) -> Result<Option<String>> {
    let Some(number) = number else { return Ok(None) };
    match names.get(number as usize) {
        Some(name) if !name.is_empty() => Ok(Some((*name).to_owned())),
        _ => Err(Error::invalid(format!("{number} is none of the enum values {names:?}"))),
    }
}
