//! The service `THBaseService` of `idl/hbase2.thrift`.

mod changes;
mod namespaces;
mod reads;
mod regions;
mod tables;
mod writes;

use super::dispatch::Method;
use super::slow_log;

pub(super) fn method(name: &str) -> Option<Method> {
    Some(match name {
        "get" => reads::get,
        "getMultiple" => reads::get_multiple,
        "exists" => reads::exists,
        "existsAll" => reads::exists_all,
        "openScanner" => reads::open_scanner,
        "getScannerRows" => reads::fetch,
        "closeScanner" => reads::close_scanner,
        "getScannerResults" => reads::scan_once,

        "put" => writes::put,
        "putMultiple" => writes::put_multiple,
        "deleteSingle" => writes::delete,
        "deleteMultiple" => writes::delete_multiple,
        "mutateRow" => writes::mutate_row,
        "increment" => writes::increment,
        "append" => writes::append,
        "checkAndPut" => writes::check_and_put,
        "checkAndDelete" => writes::check_and_delete,
        "checkAndMutate" => writes::check_and_mutate,

        "createTable" => tables::create,
        "deleteTable" => |session, args, _| session.admin().delete_table(tables::name(args)?),
        "enableTable" => |session, args, _| session.admin().enable_table(tables::name(args)?),
        "disableTable" => |session, args, _| session.admin().disable_table(tables::name(args)?),
        "truncateTable" => tables::truncate,
        "modifyTable" => tables::modify,
        "addColumnFamily" => tables::add_family,
        "modifyColumnFamily" => tables::modify_family,
        "deleteColumnFamily" => tables::delete_family,
        "tableExists" => tables::exists,
        "isTableEnabled" => tables::is_enabled::<true>,
        "isTableDisabled" => tables::is_enabled::<false>,
        "isTableAvailable" | "isTableAvailableWithSplit" => tables::is_available,
        "getTableDescriptor" => tables::describe,
        "getTableDescriptors" => tables::describe_all,
        "getTableDescriptorsByPattern" => |session, args, reply| {
            tables::matching(session, args).map(|found| tables::write_descriptors(&found, reply))
        },
        "getTableDescriptorsByNamespace" => |session, args, reply| {
            namespaces::tables(session, args).map(|found| tables::write_descriptors(&found, reply))
        },
        "getTableNamesByPattern" => |session, args, reply| {
            tables::matching(session, args).map(|found| tables::write_names(&found, reply))
        },
        "getTableNamesByNamespace" => |session, args, reply| {
            namespaces::tables(session, args).map(|found| tables::write_names(&found, reply))
        },

        "getRegionLocation" => regions::locate,
        "getAllRegionLocations" => regions::locate_all,

        "createNamespace" => namespaces::create,
        "modifyNamespace" => namespaces::modify,
        "deleteNamespace" => namespaces::delete,
        "getNamespaceDescriptor" => namespaces::describe,
        "listNamespaceDescriptors" => namespaces::describe_all,
        "listNamespaces" => namespaces::names,

        "getSlowLogResponses" => slow_log::list,
        "clearSlowLogResponses" => slow_log::clear,
        _ => return None,
    })
}
