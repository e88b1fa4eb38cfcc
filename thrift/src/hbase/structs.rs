//! The structs of `idl/hbase2.thrift` that carry rows. Fields that change no answer are left out.

use std::borrow::Cow;

use widerow_core::{CompareOp, TimeRange};

use crate::wire::{Pairs, wire_structs};

/// A request's attributes.
pub(crate) type Attributes<'a> = Option<Pairs<&'a [u8], &'a [u8]>>;

/// The attribute that gives a mutation's cells a TTL: milliseconds, as eight big-endian bytes.
pub(crate) const TTL_ATTRIBUTE: &[u8] = b"_ttl";

/// `TColumnValue.type` of a live cell.
pub(crate) const PUT_CELL: i8 = 4;

/// `TCompareOp`, by number. The next number is `NO_OP`.
pub(crate) const COMPARE_OPS: [CompareOp; 6] = [
    CompareOp::Less,
    CompareOp::LessOrEqual,
    CompareOp::Equal,
    CompareOp::NotEqual,
    CompareOp::GreaterOrEqual,
    CompareOp::Greater,
];

/// `TDeleteType`.
pub(crate) mod delete_type {
    pub const COLUMN: i32 = 0;
    pub const COLUMNS: i32 = 1;
    pub const FAMILY: i32 = 2;
    pub const FAMILY_VERSION: i32 = 3;
}

/// `TDurability`.
pub(crate) mod durability {
    pub const SKIP_WAL: i32 = 1;
    pub const ASYNC_WAL: i32 = 2;
    pub const FSYNC_WAL: i32 = 4;
}

wire_structs! {
    'a;

    struct TTimeRange {
        1 => min_stamp: i64,
        2 => max_stamp: i64,
    }

    struct TColumn<'a> {
        1 => family: &'a [u8],
        2 => qualifier: Option<&'a [u8]>,
        3 => timestamp: Option<i64>,
    }

    struct TColumnValue<'a> {
        1 => family: &'a [u8],
        2 => qualifier: &'a [u8],
        3 => value: &'a [u8],
        4 => timestamp: Option<i64>,
        6 => cell_type: Option<i8>,
    }

    struct TColumnIncrement<'a> {
        1 => family: &'a [u8],
        2 => qualifier: &'a [u8],
        3 => amount: Option<i64>,
    }

    struct TResult<'a> {
        1 => row: Option<&'a [u8]>,
        2 => column_values: Vec<TColumnValue<'a>>,
        4 => partial: Option<bool>,
    }

    struct TAuthorization<'a> {
        1 => labels: Option<Vec<&'a [u8]>>,
    }

    struct TCellVisibility<'a> {
        1 => expression: Option<&'a [u8]>,
    }

    struct TGet<'a> {
        1 => row: &'a [u8],
        2 => columns: Option<Vec<TColumn<'a>>>,
        3 => timestamp: Option<i64>,
        4 => time_range: Option<TTimeRange>,
        5 => max_versions: Option<i32>,
        6 => filter_string: Option<&'a [u8]>,
        7 => attributes: Attributes<'a>,
        8 => authorizations: Option<TAuthorization<'a>>,
        11 => cache_blocks: Option<bool>,
        12 => store_limit: Option<i32>,
        13 => store_offset: Option<i32>,
        14 => existence_only: Option<bool>,
        15 => filter_bytes: Option<Cow<'a, [u8]>>,
    }

    struct TPut<'a> {
        1 => row: &'a [u8],
        2 => column_values: Vec<TColumnValue<'a>>,
        3 => timestamp: Option<i64>,
        5 => attributes: Attributes<'a>,
        6 => durability: Option<i32>,
        7 => cell_visibility: Option<TCellVisibility<'a>>,
    }

    struct TDelete<'a> {
        1 => row: &'a [u8],
        2 => columns: Option<Vec<TColumn<'a>>>,
        3 => timestamp: Option<i64>,
        4 => delete_type: Option<i32>,
        6 => attributes: Attributes<'a>,
        7 => durability: Option<i32>,
    }

    struct TIncrement<'a> {
        1 => row: &'a [u8],
        2 => columns: Vec<TColumnIncrement<'a>>,
        4 => attributes: Attributes<'a>,
        5 => durability: Option<i32>,
        6 => cell_visibility: Option<TCellVisibility<'a>>,
        7 => return_results: Option<bool>,
    }

    struct TAppend<'a> {
        1 => row: &'a [u8],
        2 => columns: Vec<TColumnValue<'a>>,
        3 => attributes: Attributes<'a>,
        4 => durability: Option<i32>,
        5 => cell_visibility: Option<TCellVisibility<'a>>,
        6 => return_results: Option<bool>,
    }

    struct TScan<'a> {
        1 => start_row: Option<&'a [u8]>,
        2 => stop_row: Option<&'a [u8]>,
        3 => columns: Option<Vec<TColumn<'a>>>,
        4 => caching: Option<i32>,
        5 => max_versions: Option<i32>,
        6 => time_range: Option<TTimeRange>,
        7 => filter_string: Option<&'a [u8]>,
        8 => batch_size: Option<i32>,
        9 => attributes: Attributes<'a>,
        10 => authorizations: Option<TAuthorization<'a>>,
        11 => reversed: Option<bool>,
        12 => cache_blocks: Option<bool>,
        13 => family_time_ranges: Option<Pairs<&'a [u8], TTimeRange>>,
        15 => limit: Option<i32>,
        18 => filter_bytes: Option<Cow<'a, [u8]>>,
    }

    /// A union: exactly one field is set.
    struct TMutation<'a> {
        1 => put: Option<TPut<'a>>,
        2 => delete: Option<TDelete<'a>>,
    }

    struct TRowMutations<'a> {
        1 => row: &'a [u8],
        2 => mutations: Vec<TMutation<'a>>,
    }

    struct THRegionInfo<'a> {
        1 => region_id: i64,
        2 => table_name: &'a [u8],
        3 => start_key: Option<&'a [u8]>,
        4 => end_key: Option<&'a [u8]>,
        5 => offline: Option<bool>,
        6 => split: Option<bool>,
        7 => replica_id: Option<i32>,
    }

    struct TServerName<'a> {
        1 => host_name: &'a str,
        2 => port: Option<i32>,
        3 => start_code: Option<i64>,
    }

    struct THRegionLocation<'a> {
        1 => server_name: TServerName<'a>,
        2 => region_info: THRegionInfo<'a>,
    }
}

impl From<TTimeRange> for TimeRange {
    fn from(range: TTimeRange) -> Self {
        TimeRange { min: range.min_stamp, max: range.max_stamp }
    }
}

impl From<TimeRange> for TTimeRange {
    fn from(range: TimeRange) -> Self {
        TTimeRange { min_stamp: range.min, max_stamp: range.max }
    }
}
