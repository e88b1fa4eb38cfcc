//! The service `Hbase` of `idl/hbase1.thrift`.
//!
//! Many methods differ only in which arguments they have. One function serves each such group,
//! since an argument's id and type together say which it is.

mod reads;
mod tables;
mod writes;

use super::dispatch::Method;

pub(super) fn method(name: &str) -> Option<Method> {
    Some(match name {
        "getRow"
        | "getRowWithColumns"
        | "getRowTs"
        | "getRowWithColumnsTs"
        | "getRows"
        | "getRowsWithColumns"
        | "getRowsTs"
        | "getRowsWithColumnsTs" => reads::rows,
        "get" | "getVer" | "getVerTs" => reads::cells,
        "scannerOpen" | "scannerOpenWithStop" | "scannerOpenTs" | "scannerOpenWithStopTs" => {
            reads::open_range
        }
        "scannerOpenWithPrefix" => reads::open_prefix,
        "scannerOpenWithScan" => reads::open_scan,
        "scannerGet" | "scannerGetList" => reads::fetch,
        "scannerClose" => reads::close,

        "mutateRow" => writes::mutate_row::<false>,
        "mutateRowTs" => writes::mutate_row::<true>,
        "mutateRows" => writes::mutate_rows::<false>,
        "mutateRowsTs" => writes::mutate_rows::<true>,
        "deleteAll" => writes::delete_column::<false>,
        "deleteAllTs" => writes::delete_column::<true>,
        "deleteAllRow" => writes::delete_row::<false>,
        "deleteAllRowTs" => writes::delete_row::<true>,
        "atomicIncrement" => writes::atomic_increment,
        "increment" => writes::increment,
        "incrementRows" => writes::increment_rows,
        "append" => writes::append,
        "checkAndPut" => writes::check_and_put,

        "createTable" => tables::create,
        "deleteTable" => |session, args, _| session.admin().delete_table(tables::name(args)?),
        "enableTable" => |session, args, _| session.admin().enable_table(tables::name(args)?),
        "disableTable" => |session, args, _| session.admin().disable_table(tables::name(args)?),
        "isTableEnabled" => tables::is_enabled,
        "compact" => tables::compact::<false>,
        "majorCompact" => tables::compact::<true>,
        "getTableNames" => tables::names,
        "getTableNamesWithIsTableEnabled" => tables::names_and_states,
        "getColumnDescriptors" => tables::families,
        "getTableRegions" => tables::regions,
        "getRegionInfo" => tables::region,
        _ => return None,
    })
}
