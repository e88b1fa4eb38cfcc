//! Settings by name, as text: the one place that knows HBase's, happybase's and our own spellings.

use std::fmt;
use std::str::FromStr;

use crate::{Bloom, Compression, Error, FamilySchema, Result, TableSchema};

const FOREVER: i64 = i32::MAX as i64;

/// HBase's tuning settings. They cannot change an answer here, so they are only reported back.
const FAMILY_TUNING: &[&str] = &[
    "BLOOM_FILTER_NB_HASHES",
    "BLOOM_FILTER_VECTOR_SIZE",
    "CACHE_BLOOMS_ON_WRITE",
    "CACHE_DATA_IN_L1",
    "CACHE_DATA_ON_WRITE",
    "CACHE_INDEX_ON_WRITE",
    "COMPRESSION_COMPACT",
    "COMPRESSION_COMPACT_MAJOR",
    "COMPRESSION_COMPACT_MINOR",
    "COMPRESS_TAGS",
    "DATA_BLOCK_ENCODING",
    "DFS_REPLICATION",
    "EVICT_BLOCKS_ON_CLOSE",
    "INDEX_BLOCK_ENCODING",
    "IN_MEMORY_COMPACTION",
    "IS_MOB",
    "MOB_COMPACT_PARTITION_POLICY",
    "MOB_THRESHOLD",
    "NEW_VERSION_BEHAVIOR",
    "PREFETCH_BLOCKS_ON_OPEN",
    "REPLICATION_SCOPE",
    "STORAGE_POLICY",
];
const TABLE_TUNING: &[&str] = &[
    "COMPACTION_ENABLED",
    "DURABILITY",
    "FLUSH_POLICY",
    "IS_META",
    "MEMSTORE_FLUSHSIZE",
    "MERGE_ENABLED",
    "NORMALIZATION_ENABLED",
    "NORMALIZER_TARGET_REGION_COUNT",
    "NORMALIZER_TARGET_REGION_SIZE",
    "NORMALIZER_TARGET_REGION_SIZE_MB",
    "PRIORITY",
    "REGION_MEMSTORE_REPLICATION",
    "REGION_REPLICATION",
    "SPLIT_ENABLED",
    "SPLIT_POLICY",
];

/// Makes `max_versions`, `maxVersions` and `MAX_VERSIONS` equal.
fn fold(name: &str) -> String {
    name.chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()).collect()
}

fn tuning_name(known: &[&'static str], name: &str) -> Option<&'static str> {
    let folded = fold(name);
    known.iter().copied().find(|known| fold(known) == folded)
}

fn parse<T: FromStr>(name: &str, value: &str, expected: &str) -> Result<T> {
    let parsed = value.trim().to_ascii_lowercase().parse();
    parsed.map_err(|_| Error::invalid(format!("{name} must be {expected}, not {value:?}")))
}

fn number<T: FromStr>(name: &str, value: &str) -> Result<T> {
    parse(name, value, "a whole number that is not negative")
}

fn flag(name: &str, value: &str) -> Result<bool> {
    parse(name, value, "true or false")
}

fn time_to_live(name: &str, value: &str) -> Result<Option<u32>> {
    if matches!(fold(value).as_str(), "" | "forever" | "none" | "null") {
        return Ok(None);
    }
    match parse::<i64>(name, value, "a number of seconds or FOREVER")? {
        -1 | FOREVER => Ok(None),
        _ => number(name, value).map(Some),
    }
}

fn refused(name: &str, why: &str) -> Error {
    Error::unsupported(format!("{name} is not supported: {why}; leave it out"))
}

/// Refuses settings that would change answers or access if they were merely stored.
fn check_harmless(name: &str, value: &str) -> Result<()> {
    match fold(name).as_str() {
        "keepdeletedcells" if !value.eq_ignore_ascii_case("false") => {
            Err(refused("KEEP_DELETED_CELLS", "deleted cells are gone at once"))
        }
        "encryption" | "encryptionkey" => Err(refused(name, "widerow does not encrypt its files")),
        folded if folded.starts_with("coprocessor") => {
            Err(refused(name, "widerow runs no coprocessors"))
        }
        _ => Ok(()),
    }
}

impl FamilySchema {
    /// Changes a setting by its HBase, happybase or camel-case name. An unknown name is an error.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if self.set_known(name, value)? {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "unknown column family setting {name:?}; use max_versions, min_versions, time_to_live, \
             compression, block_size, bloom_filter_type or in_memory"
        )))
    }

    /// Like [`FamilySchema::set`], but keeps an unknown name as the user's own metadata.
    pub fn set_attribute(&mut self, name: &str, value: &str) -> Result<()> {
        if !self.set_known(name, value)? {
            self.attributes.insert(name.to_owned(), value.to_owned());
        }
        Ok(())
    }

    fn set_known(&mut self, name: &str, value: &str) -> Result<bool> {
        check_harmless(name, value)?;
        match fold(name).as_str() {
            "versions" | "maxversions" => self.max_versions = number(name, value)?,
            "minversions" => self.min_versions = number(name, value)?,
            "ttl" | "timetolive" => self.time_to_live = time_to_live(name, value)?,
            "compression" => self.compression = value.parse()?,
            "blocksize" => self.block_size = number(name, value)?,
            "bloom" | "bloomfilter" | "bloomfiltertype" => self.bloom = value.parse()?,
            "inmemory" => self.in_memory = flag(name, value)?,
            "blockcache" | "blockcacheenabled" => self.block_cache = flag(name, value)?,
            "keepdeletedcells" => {}
            _ => match tuning_name(FAMILY_TUNING, name) {
                Some(name) => drop(self.attributes.insert(name.to_owned(), value.to_owned())),
                None => return Ok(false),
            },
        }
        Ok(true)
    }
}

impl TableSchema {
    /// Changes a setting by its HBase or snake-case name. An unknown name is an error.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if self.set_known(name, value)? {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "unknown table setting {name:?}; use max_file_size or read_only"
        )))
    }

    /// Like [`TableSchema::set`], but keeps an unknown name as the user's own metadata.
    pub fn set_attribute(&mut self, name: &str, value: &str) -> Result<()> {
        if !self.set_known(name, value)? {
            self.attributes.insert(name.to_owned(), value.to_owned());
        }
        Ok(())
    }

    fn set_known(&mut self, name: &str, value: &str) -> Result<bool> {
        check_harmless(name, value)?;
        match fold(name).as_str() {
            "maxfilesize" => self.max_file_size = Some(number(name, value)?),
            "readonly" => self.read_only = flag(name, value)?,
            _ => match tuning_name(TABLE_TUNING, name) {
                Some(name) => drop(self.attributes.insert(name.to_owned(), value.to_owned())),
                None => return Ok(false),
            },
        }
        Ok(true)
    }
}

/// Gives an enum HBase's names: shown in upper case, and read in any.
macro_rules! hbase_names {
    ($type:ident, $what:literal, $($variant:ident = $name:literal),*) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $($type::$variant => $name,)* })
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text.to_ascii_uppercase().as_str() {
                    $($name => Ok($type::$variant),)*
                    _ => Err(Error::invalid(format!(
                        "unknown {} {text:?}; use one of {}", $what, [$($name),*].join(", ")
                    ))),
                }
            }
        }
    };
}

hbase_names! {
    Compression, "compression",
    None = "NONE", Lz4 = "LZ4", Zstd = "ZSTD", Snappy = "SNAPPY", Lzo = "LZO", Gz = "GZ", Bzip2 = "BZIP2"
}
hbase_names! {
    Bloom, "Bloom filter type",
    None = "NONE", Row = "ROW", RowCol = "ROWCOL", RowPrefixFixedLength = "ROWPREFIX_FIXED_LENGTH"
}
